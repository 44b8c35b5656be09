"""The fighter: its mechanics together with the solver that is built on them."""

from tokenbrawl.sim.fighter.mechanics import FighterMechanics
from tokenbrawl.sim.solving import Solver


class Fighter(FighterMechanics):
    """The complete fighting game. It is separate from `FighterMechanics`, which the solver imports."""

    def solver(self) -> Solver:
        # Imported here because it loads numpy, which a match that is not graded does not need.
        from tokenbrawl.sim.fighter.solver.cache import solution_of

        return solution_of(self)
