"""`bot:adaptive`: it plays the equilibrium until a habit explains the opponent better, then exploits that.

It reads the whole history at every turn, so it has nothing to lose in a resume.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log

import numpy as np

from tokenbrawl.sim.fighter.mechanics import State
from tokenbrawl.sim.fighter.solver.oracle import is_decided, oracle_mix
from tokenbrawl.sim.fighter.solver.solution import Solution

# Equilibrium, always the likeliest optimal action, uniform, habits by gap.
_PRIOR = (0.4, 0.2, 0.2, 0.2)
_SLIP = 0.05
"""The share of moves that any hypothesis allows to be random, so that one surprise does not kill it."""


class _Observer:
    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self._by_gap: dict[int, Counter[str]] = defaultdict(Counter)
        self._overall: Counter[str] = Counter()
        self.evidence = [log(prior) for prior in _PRIOR]

    def predict(self, state: State) -> list[list[float]]:
        """Each hypothesis's chances for the legal actions of side 0."""
        _, legal, _, mix, *_ = self._solution.assess_one(state)
        most, here = max(mix), self._by_gap[_gap(state)]
        weights = (
            mix,
            [share > most - 1e-6 for share in mix],
            [1] * len(legal),
            # A gap not seen before borrows from the others.
            [
                here[a] + (self._overall[a] + 0.25) / (self._overall.total() + 0.25 * len(legal))
                for a in legal
            ],
        )
        return [[weight / total for weight in row] for row in weights for total in [sum(row)]]

    def see(self, state: State, action: str) -> None:
        value, legal, *_ = self._solution.assess_one(state)
        # A failed reply is no choice, and in a decided match even perfect players differ.
        if action in legal and not is_decided(value):
            for number, chances in enumerate(self.predict(state)):
                self.evidence[number] += log((1 - _SLIP) * chances[legal.index(action)] + _SLIP / len(legal))
            self._by_gap[_gap(state)][action] += 1
            self._overall[action] += 1


def _gap(state: State) -> int:
    return state.situation[1].cell - state.situation[0].cell


def adaptive_mix(solution: Solution, state: State, past: Sequence[tuple[State, str]]) -> Sequence[float]:
    """Side 0's mix. `past` holds each earlier state at which side 1 was asked, with what it played."""
    game, sound = solution.game, oracle_mix(solution, state)
    if not game.legal(state, 1):
        return sound
    observer = _Observer(solution)
    for earlier, action in past:
        observer.see(game.facing(earlier, 1), action)
    evidence = np.array(observer.evidence)
    if evidence.argmax() == 0:
        return sound
    belief = np.exp(evidence - evidence.max())
    expected = solution.matrix(state) @ (belief @ observer.predict(game.facing(state, 1)) / belief.sum())
    best = expected >= expected.max() - 1e-9
    mix = best * sound if best @ sound > 0 else best
    return [float(share) for share in mix / mix.sum()]
