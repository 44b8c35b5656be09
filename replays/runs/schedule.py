"""What the run engine needs to know about a set of matches. Tournaments and benches each provide it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tokenbrawl.replays.records import Header, Side
from tokenbrawl.replays.runs.match_summary import MatchSummary
from tokenbrawl.sim.game import Game


class ScheduledMatch(NamedTuple):
    group: Any
    """The key of the group that it belongs to."""
    slot: int
    """Its place in that group, from 0."""
    sides: tuple[int, ...]
    """The entrant on each side, by its place in the plan's list."""
    path: str
    """Its log's path within the run's folder."""


class Schedule(Protocol):
    """A plan of what to play. It holds no results."""

    @property
    def entrants(self) -> Sequence[Side]:
        """Before their first match, a run fills in what it measures, such as a bank sized in thoughts."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def calibration_prompt(self) -> str: ...

    def make_game(self) -> Game[Any]:
        """The game for probes and calibration."""

    def set_up(self, scheduled: ScheduledMatch) -> tuple[Game[Any], Header]:
        """The match's game, and the header of its log."""

    def save(self, folder: Path) -> None:
        """Store the plan in the run's folder. Raises OSError."""


class MatchGroup(Protocol):
    """Matches between the same entrants, which are started in order: a meeting, or a bench's cell."""

    @property
    def key(self) -> Any: ...

    @property
    def entrants(self) -> tuple[int, ...]: ...

    @property
    def set_size(self) -> int:
        """How many matches in a row are of use only together, as a mirrored pair is."""

    @property
    def played(self) -> Mapping[int, MatchSummary]:
        """The matches that have a log, by slot. Unfinished ones are included."""

    @property
    def done(self) -> int:
        """The number of finished matches that count."""

    def wanted(self, ahead: int = 1) -> int:
        """How many matches to play, as far as is known. A sequential test may play `ahead` more sets."""

    def scheduled(self, slot: int) -> ScheduledMatch: ...


class RunState(Protocol):
    """How far a plan has got."""

    @property
    def plan(self) -> Schedule: ...

    @property
    def finished(self) -> bool: ...

    def in_order(self) -> Sequence[MatchGroup]:
        """The groups whose entrants are known."""

    def group(self, key: Any) -> MatchGroup: ...

    def add(self, scheduled: ScheduledMatch, summary: MatchSummary) -> Sequence[MatchGroup]:
        """Take in a match. Returns the groups whose entrants it has made known."""
