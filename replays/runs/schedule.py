"""The interfaces through which the run engine sees a set of matches, be it a tournament or a bench."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tokenbrawl.replays.records import Header, Side
from tokenbrawl.replays.runs.match_summary import MatchSummary
from tokenbrawl.sim.game import Game


class ScheduledMatch(NamedTuple):
    """One match that a plan calls for, whether or not it has been played."""

    group: Any
    """The key of the `MatchGroup` that the match belongs to."""
    slot: int
    """The match's position in that group, from 0."""
    sides: tuple[int, ...]
    """The entrant on each side, as an index into the plan's `entrants`."""
    path: str
    """The path of the match's log, relative to the run's folder."""


class Schedule(Protocol):
    """A plan of what to play. It holds no results."""

    @property
    def entrants(self) -> Sequence[Side]:
        """The agents and their settings.

        Before an entrant's first match, the run fills in the values that it measures, such as a bank sized in
        thoughts.
        """

    @property
    def names(self) -> Sequence[str]:
        """The entrants' names, in the same order."""

    @property
    def calibration_prompt(self) -> str:
        """The prompt template to use when measuring an entrant's typical thought."""

    def make_game(self) -> Game[Any]:
        """Return the game to use for probes and calibration."""

    def set_up(self, scheduled: ScheduledMatch) -> tuple[Game[Any], Header]:
        """Return the game for a scheduled match, and the header for its log."""

    def save(self, folder: Path) -> None:
        """Store the plan in the run's folder. Raises OSError."""


class MatchGroup(Protocol):
    """Matches between the same entrants, which are started in order: a meeting, or one cell of a bench."""

    @property
    def key(self) -> Any:
        """A hashable value that identifies the group within its run."""

    @property
    def entrants(self) -> tuple[int, ...]:
        """The entrants that play, as indexes into the plan's `entrants`."""

    @property
    def set_size(self) -> int:
        """How many consecutive matches form a set that is useful only when complete: 2 for mirrored pairs."""

    @property
    def played(self) -> Mapping[int, MatchSummary]:
        """The summary of each match that has a log, by slot. Unfinished matches are included."""

    @property
    def done(self) -> int:
        """The number of finished matches that count toward the results."""

    def wanted(self, ahead: int = 1) -> int:
        """Return how many matches the group needs in all, judging by the results so far.

        A group that a sequential test ends cannot know that, so it asks for `ahead` sets beyond those that
        are complete.
        """

    def scheduled(self, slot: int) -> ScheduledMatch:
        """Return the match at a position in the group, counting from 0."""


class RunState(Protocol):
    """The progress of a run: its plan, and the matches that have been played so far."""

    @property
    def plan(self) -> Schedule: ...

    @property
    def finished(self) -> bool: ...

    def in_order(self) -> Sequence[MatchGroup]:
        """Return the groups whose entrants are known so far, in the plan's order."""

    def group(self, key: Any) -> MatchGroup:
        """Return the group with this key."""

    def add(self, scheduled: ScheduledMatch, summary: MatchSummary) -> Sequence[MatchGroup]:
        """Record a match. Return any new groups whose entrants its result has decided."""
