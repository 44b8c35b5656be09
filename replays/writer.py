"""Appending to a Command Log: a new one, or an unfinished one where it stopped."""

import os
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout, lock_descriptor

from tokenbrawl.replays.frames import Framer, Scanner
from tokenbrawl.replays.log import Log, read_log, replay_file
from tokenbrawl.replays.records import Header
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.game import Game

_SETUP = ("game", "game_version", "rules", "seed", "opening", "conversation", "stop")
_SIDE_SETUP = (
    *("kind", "provider", "model", "endpoint", "bank", "pacing", "cap", "params"),
    *("thoughts", "max_thought", "effort", "reflex"),
)


class LogTaken(InputError):
    """The file holds another match, or another process is writing it."""


class LogBusy(LogTaken):
    """Another process is writing it."""


class LogFinished(LogTaken):
    """The other match is over."""


def changed_settings(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """The settings that affect play in which two sides differ. What a run works out by itself is not one."""
    if before["name"] != after["name"]:
        return ["name"]
    keys = {key for key in _SIDE_SETUP if before.get(key) != after.get(key)}
    if "thoughts" in keys or ("thoughts" in after and after["bank"] is None):
        keys.discard("bank")
    if before.get("offered", before["pacing"]) == after.get("offered", after["pacing"]):
        keys.discard("pacing")
    if after.get("offered", after["pacing"]) == "ask" and "reflex" not in after:
        keys.discard("reflex")
    return [key for key in _SIDE_SETUP if key in keys]


def differences(old: Header, new: Header, by_name: bool = False) -> list[str]:
    """How two set-ups differ, in words. Prices, dates, program versions and endpoint limits may change.

    So may the standard prompt, so that an upgrade does not strand paid replies.
    """

    def changed(label: str, before: Any, after: Any) -> str:
        if isinstance(before, dict) or isinstance(after, dict):
            return f"the {label} changed"
        return f"{label} was {before}, now {after}"

    was: Mapping[str, Any] = old
    now: Mapping[str, Any] = new
    if was["game"] != now["game"]:
        return [changed("game", was["game"], now["game"])]
    found = [changed(key, was.get(key), now.get(key)) for key in _SETUP if was.get(key) != now.get(key)]
    # The original may have gone on since, so only the moves that were taken from it count.
    if was.get("origin", {}).get("moves") != now.get("origin", {}).get("moves"):
        found.append("the origin changed")
    if (old.get("own_prompt") or new.get("own_prompt")) and old["prompt"] != new["prompt"]:
        found.append("the prompt changed")
    for side, (before, after) in enumerate(zip(was["agents"], now["agents"], strict=False)):
        keys = changed_settings(before, after)
        who = f"{before['name']}'s" if by_name else f"side {side}"
        found += [changed(f"{who} {key}", before.get(key), after.get(key)) for key in keys]
    return found


class LogWriter:
    """Holds a log's file and its lock. `log` is what the file held, to be carried on by the caller.

    An unfinished log of the same set-up is resumed under its own header.
    """

    def __init__(self, path: Path, header: Header, game: Game[Any]) -> None:
        self._queued: list[bytes] = []
        self._size, self._at_end = 0, False
        self._framer = Framer()
        fresh = Log(header, game, path)
        try:
            with ExitStack() as stack:
                self.log = self._open(path, fresh, stack)
                self._resources = stack.pop_all()
        except OSError as error:
            raise InputError(
                f"Cannot write the log {path}: {error.strerror}. Choose another place."
            ) from None

    def _open(self, path: Path, fresh: Log, stack: ExitStack) -> Log:
        try:
            self._file = stack.enter_context(_open_for_update(path))
        except PermissionError:
            # A finished log needs no writing, and people do make their results read-only.
            if path.is_file() and (done := read_log(path)).finished:
                return _same_match(done, fresh.header)
            raise
        _lock(self._file.fileno(), path, stack)
        scanner = Scanner()
        old = replay_file(self._file, path, scanner)
        if old is not None and old.match.answered:
            self._size, self._framer = scanner.offset, Framer(scanner.checksum)
            log = _same_match(old, fresh.header)
        else:
            # Without a single reply there is nothing to lose, as after a mistyped model name.
            log = fresh
            self.write(fresh.header)
        if not log.finished:
            if self._file.tell() > self._size:
                self._file.truncate(self._size)
            self.flush()
        return log

    def write(self, record: Mapping[str, Any]) -> None:
        """Queue a record. It reaches the file at the next `flush`."""
        self._queued.append(self._framer.frame(record))

    def flush(self) -> None:
        """Hand queued records to the system, where they outlive this process.

        After an OSError the records are still queued, and a later flush writes them whole.
        """
        if self._queued:
            data = b"".join(self._queued)
            if not self._at_end:
                self._file.seek(self._size)
            written, self._at_end = 0, False
            while written < len(data):
                written += self._file.write(data[written:])
            self._size, self._at_end = self._size + written, True
            self._queued.clear()

    def sync(self) -> None:
        """Wait until what was flushed would outlive a power cut. Another thread may call this."""
        os.fsync(self._file.fileno())

    def rescue(self, target: Path) -> None:
        """Write the whole log, queued records included, to a new file: for when its own disk fails."""
        self._file.seek(0)
        self._at_end = False
        target.write_bytes(self._file.read()[: self._size] + b"".join(self._queued))

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _same_match(old: Log, header: Header) -> Log:
    if changes := differences(old.header, header):
        state = "a finished" if old.finished else "an unfinished"
        raise (LogFinished if old.finished else LogTaken)(
            f"{old.path} holds {state} match with another set-up ({'; '.join(changes[:4])}). "
            "It was left as it is. Run it as before, or choose another file with --out."
        )
    return old


def _open_for_update(path: Path) -> Any:
    def create(name: str, flags: int) -> int:
        return os.open(name, flags | os.O_CREAT, 0o666)

    try:
        return open(path, "r+b", buffering=0, opener=create)
    except FileNotFoundError:
        path.parent.mkdir(parents=True, exist_ok=True)
        return open(path, "r+b", buffering=0, opener=create)


def _lock(descriptor: int, path: Path, stack: ExitStack) -> None:
    try:
        # A Windows lock on the log itself would shut out its readers too.
        if sys.platform == "win32":
            stack.enter_context(FileLock(f"{path}.lock", blocking=False))
        elif not lock_descriptor(descriptor, blocking=False):
            raise Timeout(str(path))
    except Timeout:
        raise LogBusy(
            f"{path} is being written by another run. Wait for it, or choose another file with --out."
        ) from None
