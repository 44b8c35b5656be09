"""Running things: the referee and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tokenbrawl.server.api import Suspended, play_match, play_match_async
    from tokenbrawl.server.joining import join, join_async

__all__ = ["Suspended", "join", "join_async", "play_match", "play_match_async"]


def __getattr__(name: str) -> Any:
    # The command line lives in this package, and `--help` should not wait for the referee's imports.
    if name in __all__:
        return getattr(import_module(f"{__name__}.{'joining' if 'join' in name else 'api'}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
