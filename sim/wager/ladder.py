"""The ladder of odds, and the confidence that bets on it imply."""

from collections.abc import Mapping
from typing import NamedTuple

STEP, POT = 10, 100
STAKES = tuple(range(STEP, POT, STEP))
"""A bet loses its stake or wins the rest of the pot, so it pays if the chance is above the stake in 100."""


class Implied(NamedTuple):
    """The range of confidence that fits the bets best."""

    low: float
    high: float
    consistent: bool
    """It took every bet that was better than one it took."""

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2

    def gap(self, stated: float) -> float:
        """How far the bets are above a stated confidence. They cannot tell apart two inside their range."""
        return min(self.high, max(self.low, stated)) - stated


def implied(bets: Mapping[int, bool]) -> Implied | None:
    """From whether it bet at each stake. None if most of the ladder went unanswered."""
    if 2 * len(bets) < len(STAKES):
        return None
    misfits = {low: sum(took != (stake <= low) for stake, took in bets.items()) for low in (0, *STAKES)}
    fewest = min(misfits.values())
    fits = [low for low, count in misfits.items() if count == fewest]
    low, high = fits[0], fits[-1] + STEP
    if fewest:
        # Rival fits may lie far apart, and a range that spanned them would agree with any claim.
        low, high = (low + high - STEP) // 2, (low + high + STEP) // 2
    return Implied(low / POT, high / POT, fewest == 0)
