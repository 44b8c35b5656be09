"""Joins the viewer to matches in which a person plays."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tokenbrawl.replays.log import Log
from tokenbrawl.server.cli.terminal import complain
from tokenbrawl.server.person import Sitting, taking_over
from tokenbrawl.viewer.sources import FileSource
from tokenbrawl.viewer.window import before_display_dies


class FileSeat(Sitting):
    """The viewer follows the log on disk, so it shows nothing that is not recorded."""

    @property
    def source(self) -> FileSource:
        assert self.log.path is not None
        return FileSource(self.log.path)


class Seats:
    """The matches that one window started."""

    def __init__(self) -> None:
        self.all: list[FileSeat] = []

    def take_over(self, log: Log, decision: int, side: int) -> FileSeat:
        name = (log.path or Path("match")).name
        bout = taking_over(log, name, decision, side, None)
        # It is free, and people come back to a position to try something else.
        self.all.append(FileSeat(bout, next(path for path in bout.paths() if not path.exists())))
        return self.all[-1]

    def leave(self) -> None:
        """Stop every match, and wait for the replies in flight."""
        _on_hang_up(signal.SIG_IGN)
        with suppress(KeyboardInterrupt):
            for seat in self.all:
                seat.leave()
                if not seat.wait(0.5):
                    complain("Waiting for a reply that is being paid for. Ctrl-C abandons it.")
                    seat.wait()


@contextmanager
def seats() -> Iterator[Seats]:
    """However the window closes, a reply in flight is waited for."""
    opened = Seats()
    before = _on_hang_up(_hang_up)
    try:
        with suppress(KeyboardInterrupt), before_display_dies(opened.leave):
            yield opened
    finally:
        opened.leave()
        _on_hang_up(before)


def _on_hang_up(handler: Any) -> Any:
    with suppress(AttributeError, ValueError):  # Windows has no such signal.
        return signal.signal(signal.SIGHUP, handler)


def _hang_up(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
