"""One entrant's results so far, from which a format ranks it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from tokenbrawl.replays.bank_use import BankUse
from tokenbrawl.replays.runs.match_summary import SideSummary


@dataclass
class EntrantRecord:
    """One entrant's totals over its finished matches. `standings.records_of` builds these."""

    scores: Counter[float] = field(default_factory=Counter)
    """The number of matches with each score: 1 for a win, 0.5 for a draw and 0 for a loss."""
    against: Counter[int] = field(default_factory=Counter)
    """The points won against each opponent, by entrant number. They are doubled, to make them whole."""
    parts: list[SideSummary] = field(default_factory=list)
    """The entrant's side of each finished match."""
    costs: list[float | None] = field(default_factory=list)
    """The entrant's cost in each match, unfinished ones included. None means unknown."""
    lost: list[int] = field(default_factory=list)
    """The `Meeting.number` of each meeting that the entrant lost, in order."""
    won: int = 0
    """The number of meetings that the entrant won."""
    forfeits: int = 0
    """The number of matches that the entrant forfeited."""

    @property
    def points(self) -> float:
        """One point for each match won, and half a point for each match drawn."""
        return self.scores[1] + self.scores[0.5] / 2

    @cached_property
    def bank_use(self) -> BankUse:
        return BankUse.total(part.bank_use for part in self.parts)

    @property
    def share(self) -> float:
        """The mean score per match, from 0 to 1. It is 0.5 before the first match."""
        return self.points / len(self.parts) if self.parts else 0.5
