"""The bots that play from the fighter's solution."""

from collections.abc import Callable

from tokenbrawl.agents.adaptive import adaptive_mix
from tokenbrawl.agents.turn import Turn
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.fighter.solver.cache import solution_of
from tokenbrawl.sim.fighter.solver.oracle import draw, oracle_mix


def luck(turn: Turn) -> tuple[float, float]:
    """Two independent numbers from 0 to 1."""
    high, low = divmod(turn.seed, 2**32)
    return high / 2**32, low / 2**32


def oracle(game: Fighter, random_share: float) -> Callable[[Turn], Answer]:
    solution = solution_of(game)

    def act(turn: Turn) -> Answer:
        legal, (pick, slip) = turn.legal, luck(turn)
        if slip < random_share:
            return Answer(legal[int(pick * len(legal))])
        return Answer(draw(legal, oracle_mix(solution, game.as_seen(turn.observation)), pick))

    return act


def adaptive(game: Fighter) -> Callable[[Turn], Answer]:
    solution = solution_of(game)

    def act(turn: Turn) -> Answer:
        past = [(game.as_seen(h["observation"]), h["opponent"]) for h in turn.history if h["opponent"]]
        mix = adaptive_mix(solution, game.as_seen(turn.observation), past)
        return Answer(draw(turn.legal, mix, luck(turn)[0]))

    return act
