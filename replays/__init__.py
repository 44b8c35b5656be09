"""The Command Log, and everything that is computed from one."""

from tokenbrawl.replays.frames import LogError
from tokenbrawl.replays.log import Log, read_log

__all__ = ["Log", "LogError", "read_log"]
