"""`bot:adaptive`, a fighter bot that plays perfectly until it finds a pattern in its opponent to exploit.

Perfect play here means the equilibrium: the random mix of actions that no opponent can exploit. The bot keeps
no state and rereads the whole history at every turn, so it plays the same after a match is resumed.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import log

import numpy as np

from tokenbrawl.agents.turn import Turn, random_pair
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.fighter.mechanics import State
from tokenbrawl.sim.fighter.solver.cache import solution_of
from tokenbrawl.sim.fighter.solver.oracle import is_decided, oracle_mix
from tokenbrawl.sim.fighter.solver.solution import Solution
from tokenbrawl.sim.solving import draw

_PRIOR = (0.4, 0.2, 0.2, 0.2)
"""The prior probability of each hypothesis about the opponent: it plays the equilibrium, it always plays the
likeliest optimal action, it plays uniformly at random, or it has a habit for each gap between the fighters.
"""
_NOISE = 0.05
"""The share of moves that each hypothesis allows to be random, so that one surprise cannot rule it out."""


class _OpponentModel:
    """A Bayesian estimate of how the opponent plays, over the four hypotheses that `_PRIOR` lists.

    `evidence` holds each hypothesis's unnormalised log probability. Every state that is passed in must be
    seen from the opponent's point of view, so that the opponent is side 0.
    """

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self._by_gap: dict[int, Counter[str]] = defaultdict(Counter)
        self._overall: Counter[str] = Counter()
        self.evidence = [log(prior) for prior in _PRIOR]

    def predict(self, state: State) -> list[list[float]]:
        """Return, for each hypothesis, the probability that the opponent plays each of its legal actions."""
        _, legal, _, mix, *_ = self._solution.assess_one(state)
        most, here = max(mix), self._by_gap[state.gap]
        weights = (
            mix,
            [share > most - 1e-6 for share in mix],
            [1] * len(legal),
            # Smooth the counts at this gap with those from every gap, in case this one is new.
            [
                here[a] + (self._overall[a] + 0.25) / (self._overall.total() + 0.25 * len(legal))
                for a in legal
            ],
        )
        return [[weight / total for weight in row] for row in weights for total in [sum(row)]]

    def see(self, state: State, action: str) -> None:
        """Update the evidence with the action that the opponent played in `state`."""
        value, legal, *_ = self._solution.assess_one(state)
        # Learn nothing from a failed reply, since the opponent did not choose that action. Nor from a match
        # whose result is already certain, where even perfect players choose different actions.
        if action in legal and not is_decided(value):
            for number, chances in enumerate(self.predict(state)):
                self.evidence[number] += log(
                    (1 - _NOISE) * chances[legal.index(action)] + _NOISE / len(legal)
                )
            self._by_gap[state.gap][action] += 1
            self._overall[action] += 1


def adaptive_mix(solution: Solution, state: State, past: Sequence[tuple[State, str]]) -> Sequence[float]:
    """Return the probability with which the bot, as side 0, plays each legal action.

    `past` holds each earlier state in which side 1 was asked, with the action that it played.
    """
    game, equilibrium = solution.game, oracle_mix(solution, state)
    if not game.legal(state, 1):
        return equilibrium
    opponent = _OpponentModel(solution)
    for earlier, action in past:
        opponent.see(game.facing(earlier, 1), action)
    evidence = np.array(opponent.evidence)
    if evidence.argmax() == 0:
        return equilibrium
    belief = np.exp(evidence - evidence.max())
    expected = solution.matrix(state) @ (belief @ opponent.predict(game.facing(state, 1)) / belief.sum())
    best = expected >= expected.max() - 1e-9
    mix = best * equilibrium if best @ equilibrium > 0 else best
    return [float(share) for share in mix / mix.sum()]


def make(game: Fighter) -> Callable[[Turn], Answer]:
    """Return the function that answers for `bot:adaptive`."""
    solution = solution_of(game)

    def act(turn: Turn) -> Answer:
        past = [(game.as_seen(h["observation"]), h["opponent"]) for h in turn.history if h["opponent"]]
        mix = adaptive_mix(solution, game.as_seen(turn.observation), past)
        return Answer(draw(turn.legal, mix, random_pair(turn)[0]))

    return act
