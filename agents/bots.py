"""The bots by name. All but `bot:oracle` see only what a model sees."""

import re
from collections.abc import Callable
from typing import Any

from tokenbrawl.agents import policies
from tokenbrawl.agents.turn import Turn, luck
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.errors import InputError, suggest
from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.fighter.habits import HABITS
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.solving import draw

_OWN = {"fighter": (*HABITS, "adaptive"), **{game: tuple(own) for game, own in policies.BY_GAME.items()}}
NAMES = tuple(dict.fromkeys(("random", *HABITS, "oracle", *(name for own in _OWN.values() for name in own))))


def names_for(game: Game[Any]) -> list[str]:
    return [name for name in NAMES if name in ("random", "oracle", *_OWN.get(game.name, ()))]


def random_action(turn: Turn) -> str:
    legal = turn.legal
    return legal[turn.seed % len(legal)]


def make(name: str, game: Game[Any]) -> Callable[[Turn], Answer]:
    if name == "random":
        return lambda turn: Answer(game.say(random_action(turn)))
    if re.match(r"oracle(\W|$)", name):
        return _oracle(game, _random_share(name))
    if name not in NAMES:
        raise InputError(f"Unknown bot {name!r}. {suggest(name, names_for(game))}")
    if name not in names_for(game):
        raise InputError(f"bot:{name} does not play {game.name}. Choose from: {', '.join(names_for(game))}.")
    if not isinstance(game, Fighter):
        return lambda turn: Answer(policies.BY_GAME[game.name][name](turn))
    if habit := HABITS.get(name):
        return lambda turn: Answer(habit(game, game.as_seen(turn.observation)))
    from tokenbrawl.agents import solved

    return solved.adaptive(game)


def _oracle(game: Game[Any], random_share: float) -> Callable[[Turn], Answer]:
    if isinstance(game, Fighter):
        from tokenbrawl.agents import solved

        mix = solved.oracle(game)
    else:
        mix = lambda turn: game.solver().assess([(turn.state, turn.side)])[0].mix  # noqa: E731

    def act(turn: Turn) -> Answer:
        legal, (pick, slip) = turn.legal, luck(turn)
        action = legal[int(pick * len(legal))] if slip < random_share else draw(legal, mix(turn), pick)
        return Answer(game.say(action))

    return act


def _random_share(name: str) -> float:
    dial = re.fullmatch(r"oracle(?::([0-9]*\.?[0-9]+))?", name)
    if dial is None or float(dial[1] or 0) > 1:
        raise InputError(
            f"bot:{name} is not a bot. Give the oracle's share of random moves, from 0 to 1, "
            "like this: bot:oracle:0.25."
        )
    return float(dial[1] or 0)
