"""Joins the viewer to matches in which a person plays."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tokenbrawl.replays.log import Log
from tokenbrawl.server.cli.terminal import complain
from tokenbrawl.server.person import Sitting, taking_over
from tokenbrawl.viewer.sources import FileSource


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
        for seat in self.all:
            seat.wait(0.2)  # One that was just left may still hold its log.
        name = (log.path or Path("match")).name
        self.all.append(FileSeat(taking_over(log, name, decision, side, None), None))
        return self.all[-1]


@contextmanager
def seats() -> Iterator[Seats]:
    """However the window closes, a reply in flight is waited for."""
    opened = Seats()
    with suppress(AttributeError, ValueError):  # Windows has no such signal.
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, _hang_up)
    try:
        with suppress(KeyboardInterrupt):
            yield opened
    finally:
        with suppress(KeyboardInterrupt):
            for seat in opened.all:
                seat.leave()
                if not seat.wait(0.5):
                    complain("Waiting for a reply that is being paid for. Ctrl-C abandons it.")
                    seat.wait()


def _hang_up(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
