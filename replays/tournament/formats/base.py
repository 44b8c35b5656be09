"""What every tournament format provides. Entrants are numbered by seed, from 0."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from tokenbrawl.replays.tournament.entrant_record import EntrantRecord
from tokenbrawl.sim.errors import InputError

BYE, UNKNOWN = -1, -2
"""In a meeting, these stand for no opponent, and for one that earlier results have yet to decide."""
EXTRA_PAIRS = 3
"""A level knockout meeting goes on a pair at a time for so long. Then the higher seed goes through."""


class Meeting(NamedTuple):
    """Some mirrored pairs of matches between the entrants `a` and `b`."""

    stage: str
    """A short name for its round, used as a folder's name. It may be empty if no two entrants meet twice."""
    number: int
    """The number of that stage, from 0. Stages with different numbers get different openings."""
    a: int
    b: int

    @property
    def real(self) -> bool:
        """Whether it has two known entrants."""
        return self.a >= 0 and self.b >= 0


class Round(NamedTuple):
    name: str
    meetings: list[Meeting]
    lower: bool = False
    """It is in the losers' bracket."""


class MeetingResult(NamedTuple):
    """A finished meeting: `a`'s share of the points, and the winner unless it is level."""

    share: float
    winner: int | None


class Size(NamedTuple):
    """A tournament's fewest and most matches in all, and the most that any one entrant plays."""

    fewest: int
    most: int
    longest: int


ResultOf = Callable[[Meeting], MeetingResult | None]
"""Gives a meeting's result, or None if it has not finished."""


@dataclass(frozen=True)
class Format(ABC):
    """One tournament's way of deciding who meets whom and how they rank. It keeps no results itself."""

    entrants: int
    pairs: int
    """Mirrored pairs in each meeting."""
    rounds: int | None
    """The file's `rounds`, if it gave any."""

    name: ClassVar[str]
    """As a tournament file gives it."""
    title: ClassVar[str]
    """As it reads after "wins the"."""
    depends_on_results: ClassVar[bool] = False
    """Who meets depends on earlier results, so a folder's entrants and pairs cannot be changed."""
    knockout: ClassVar[bool] = False
    """Every meeting needs a winner, so a level one gets extra pairs."""
    sequential: ClassVar[bool] = False
    """A sequential test decides when a meeting ends."""
    cross_table: ClassVar[bool] = False
    """The report shows its meetings as a table of everyone against everyone, and not round by round."""

    @abstractmethod
    def draw(self, result_of: ResultOf) -> list[Round]:
        """Every round that is known from the results so far. More results may only add to it."""

    @abstractmethod
    def ranking_keys(
        self, records: Sequence[EntrantRecord], rounds: Sequence[Round], result_of: ResultOf
    ) -> Sequence[tuple[float, ...]]:
        """For each entrant, what it is ranked by, highest first. Later items of a key are tie-breaks."""

    @abstractmethod
    def size(self) -> Size: ...

    def most_matches(self, entrant: int) -> int:
        return self.size().longest

    def checked_rounds(self) -> int | None:
        """The number of rounds to play, where the organiser may choose it. Raises InputError."""
        if self.rounds is not None:
            raise InputError("only a Swiss has rounds. For more matches, raise pairs.")
        return None

    def size_of(self, meetings: int, most_for_one_entrant: int) -> Size:
        """The size of a tournament with a fixed number of meetings, each of a fixed length."""
        return Size(
            2 * self.pairs * meetings, 2 * self.pairs * meetings, 2 * self.pairs * most_for_one_entrant
        )
