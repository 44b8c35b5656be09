"""What running or reading many matches needs to know of them. Tournaments and benches both provide it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tokenbrawl.replays.records import Header, Side
from tokenbrawl.replays.tournament.played import Played
from tokenbrawl.sim.game import Game


class Meeting(NamedTuple):
    """`stage` names its round where entrants could meet again, and `number` counts such rounds."""

    stage: str
    number: int
    a: int
    b: int

    @property
    def real(self) -> bool:
        return self.a >= 0 and self.b >= 0


class Fixture(NamedTuple):
    """One match, with its entrants by side. `slot` is its place in its meeting."""

    meeting: Meeting
    slot: int
    sides: tuple[int, ...]
    turn: int
    path: str


class Schedule(Protocol):
    """A plan. It holds no results."""

    @property
    def entrants(self) -> Sequence[Side]:
        """Before their first match, a run fills in what it measures, such as a bank sized in thoughts."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def calibration_prompt(self) -> str: ...

    def make_game(self) -> Game[Any]:
        """The game for probes and calibration."""

    def save(self, folder: Path) -> None:
        """Store it in the run's folder. Raises OSError."""

    def set_up(self, fixture: Fixture) -> tuple[Game[Any], Header]: ...


class Series(Protocol):
    """One meeting's matches."""

    @property
    def meeting(self) -> Meeting: ...

    @property
    def played(self) -> Mapping[int, Played]:
        """By slot, unfinished ones included."""

    @property
    def done(self) -> int:
        """The finished matches that count."""

    def wanted(self, ahead: int = 1) -> int:
        """The slots that count as things stand. `ahead` is how far a sequential test may run ahead."""

    def fixture(self, slot: int) -> Fixture: ...


class Course(Protocol):
    """How far a plan has got."""

    @property
    def plan(self) -> Schedule: ...

    @property
    def finished(self) -> bool: ...

    def in_order(self) -> Sequence[Series]: ...

    def series(self, meeting: Meeting) -> Series: ...

    def add(self, fixture: Fixture, played: Played) -> Sequence[Series]:
        """Take in a match. Returns the meetings that it has made known."""
