"""The fighter bots that need the ruleset's solution. They are kept apart because it is slow to import."""

from collections.abc import Callable, Sequence

from tokenbrawl.agents.adaptive import adaptive_mix
from tokenbrawl.agents.turn import Turn, random_pair
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.fighter.solver.cache import solution_of
from tokenbrawl.sim.fighter.solver.oracle import oracle_mix
from tokenbrawl.sim.solving import draw


def oracle(game: Fighter) -> Callable[[Turn], Sequence[float]]:
    """Return a function that gives the probability with which `bot:oracle` plays each action in a turn."""
    solution = solution_of(game)
    return lambda turn: oracle_mix(solution, game.as_seen(turn.observation))


def adaptive(game: Fighter) -> Callable[[Turn], Answer]:
    """Return the function that answers for `bot:adaptive`."""
    solution = solution_of(game)

    def act(turn: Turn) -> Answer:
        past = [(game.as_seen(h["observation"]), h["opponent"]) for h in turn.history if h["opponent"]]
        mix = adaptive_mix(solution, game.as_seen(turn.observation), past)
        return Answer(draw(turn.legal, mix, random_pair(turn)[0]))

    return act
