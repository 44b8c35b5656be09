"""One entrant's results so far, from which a format ranks it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from tokenbrawl.replays.bank_use import BankUse
from tokenbrawl.replays.runs.match_summary import SideSummary


@dataclass
class EntrantRecord:
    scores: Counter[float] = field(default_factory=Counter)
    against: Counter[int] = field(default_factory=Counter)
    """Half-points taken from each opponent."""
    parts: list[SideSummary] = field(default_factory=list)
    costs: list[float | None] = field(default_factory=list)
    """Of its unfinished matches too."""
    lost: list[int] = field(default_factory=list)
    """The round of each meeting that it lost."""
    won: int = 0
    forfeits: int = 0

    @property
    def points(self) -> float:
        return self.scores[1] + self.scores[0.5] / 2

    @cached_property
    def bank_use(self) -> BankUse:
        return BankUse.total(part.bank_use for part in self.parts)

    @property
    def share(self) -> float:
        return self.points / len(self.parts) if self.parts else 0.5
