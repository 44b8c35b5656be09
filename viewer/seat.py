"""A person's place in a running match, as the command line hands it to the viewer."""

from collections.abc import Callable
from typing import Protocol

from tokenbrawl.replays.log import Log
from tokenbrawl.viewer.sources import Source


class Seat(Protocol):
    side: int
    stopped: str
    """Why the match cannot go on. Empty while it can."""

    @property
    def source(self) -> Source: ...

    def choose(self, decision: int, action: str) -> None: ...

    def leave(self) -> None:
        """Stop the match, without waiting."""


TakeOver = Callable[[Log, int, int], Seat]
"""Starts a new match from a log's decision point, with the person on a side. Raises TokenbrawlError."""
