"""Perfect play: the optimal mix, with something sensible to do once the match is decided."""

from collections.abc import Sequence
from functools import lru_cache

from tokenbrawl.sim.fighter.mechanics import State
from tokenbrawl.sim.fighter.solver.kernels import SLACK
from tokenbrawl.sim.fighter.solver.solution import Solution, optimal_mix

HIGH_STAKES = 0.05
"""Where thinking is worth paying for, if only a dozen decisions of a match can have it."""


def is_decided(value: float) -> bool:
    return not SLACK < value < 1 - SLACK


@lru_cache(maxsize=1 << 14)
def oracle_mix(solution: Solution, state: State) -> Sequence[float]:
    """Side 0's mix over its legal actions. It is always an optimal one.

    In a won or lost match many actions are equally good, and the optimal mix wanders among them.
    There it picks among them as it would in a level fight, which also tests a fallible opponent.
    """
    assessment = solution.assess_one(state)
    if is_decided(assessment.value):
        safe = solution.matrix(state).min(axis=1) >= assessment.value - SLACK
        if safe.any():
            # The opponent's real health shows a chance to finish; full health, what is sound at length.
            healths = (state.health[1], solution.game.ruleset.health)
            near, far = (solution.matrix(State(0, (health, health), state.situation)) for health in healths)
            shares = iter(optimal_mix((near + far)[safe] / 2))
            return [next(shares) if allowed else 0.0 for allowed in safe]
    return assessment.mix
