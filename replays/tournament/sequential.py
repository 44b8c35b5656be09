"""A test on mirrored pairs that may be looked at after every pair.

For a claim such as "A's mean score is at most 0.5", a gambler bets against it on each pair. If the claim is
true the bets are no better than fair, so by Ville's inequality the wealth ever reaches 1/alpha with
probability alpha at most, however scores are distributed. The wealth is the mean over several sizes of bet.
"""

from collections import Counter
from math import exp, log, log1p
from typing import Literal

Finding = Literal["A", "B", "close", "undecided"]
_BETS = (0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.65, 0.9)
"""Shares of the wealth that the worst pair would lose."""


def expected_score(elo: float) -> float:
    return float(1 / (1 + 10 ** (-elo / 400)))


class SequentialTest:
    def __init__(self, margin: float, alpha: float) -> None:
        self._edge, self._alpha = expected_score(margin), alpha
        self._scores: Counter[float] = Counter()

    def _refutes(self, most: float, alpha: float, for_b: bool = False) -> bool:
        """Whether a side's mean score is shown to be above `most`."""
        scores = [(1 - score if for_b else score, count) for score, count in self._scores.items()]
        logs = [sum(count * log1p(bet * (score / most - 1)) for score, count in scores) for bet in _BETS]
        top = max(logs)
        return top + log(sum(exp(value - top) for value in logs) / len(logs)) >= -log(alpha)

    def add(self, score: float) -> Finding | None:
        """Take A's mean score in one more pair."""
        self._scores[score] += 1
        if self._refutes(0.5, self._alpha / 2):
            return "A"
        if self._refutes(0.5, self._alpha / 2, for_b=True):
            return "B"
        close = all(self._refutes(1 - self._edge, self._alpha, for_b) for for_b in (False, True))
        return "close" if close else None

    def interval(self) -> tuple[float, float]:
        """The mean scores for A that are not refuted. It holds whenever the test stops."""
        ends = []
        for for_b in (False, True):
            low, high = 0.0, 1.0
            for _ in range(30):
                middle = (low + high) / 2
                low, high = (middle, high) if self._refutes(middle, self._alpha / 2, for_b) else (low, middle)
            ends.append(low)
        return ends[0], 1 - ends[1]
