"""Joins the viewer to matches in which a person plays."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tokenbrawl.replays.log import Log
from tokenbrawl.server.display.terminal import print_to_stderr
from tokenbrawl.server.person import PersonMatch, taking_over
from tokenbrawl.viewer.sources import FileSource
from tokenbrawl.viewer.window import before_display_dies


class FileSeat(PersonMatch):
    """The viewer follows the log on disk, so it shows nothing that is not recorded."""

    @property
    def source(self) -> FileSource:
        assert self.log.path is not None
        return FileSource(self.log.path)


class Seats:
    """The matches that one window started."""

    def __init__(self) -> None:
        self.all: list[FileSeat] = []
        self.taken_over: list[FileSeat] = []

    def take_over(self, log: Log, decision: int, side: int) -> FileSeat:
        name = (log.path or Path("match")).name
        setup = taking_over(log, name, decision, side, None)
        # It is free, and people come back to a position to try something else.
        self.all.append(FileSeat(setup, next(path for path in setup.paths() if not path.exists())))
        self.taken_over.append(self.all[-1])
        return self.all[-1]

    def name_takeovers(self) -> None:
        """Tell the user where the log of each takeover is."""
        for path, log in {seat.log.path: seat.log for seat in self.taken_over}.items():
            print_to_stderr(f"Your takeover is in {path}{'' if log.finished else ', unfinished'}.")

    def leave(self) -> None:
        """Stop every match, and wait for the replies in flight."""
        _on_hang_up(signal.SIG_IGN)
        with suppress(KeyboardInterrupt):
            for seat in self.all:
                seat.leave()
                if not seat.wait(0.5):
                    print_to_stderr("Waiting for a reply that is being paid for. Ctrl-C abandons it.")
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
