"""The bots by name, and the ones that follow short rules. They see only what a model sees."""

import re
from collections.abc import Callable
from typing import Any

from tokenbrawl.agents.turn import Turn
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.errors import InputError, suggest
from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.fighter.habits import HABITS
from tokenbrawl.sim.game import Game

NAMES = ("random", *HABITS, "oracle", "adaptive")


def random_action(turn: Turn) -> str:
    legal = turn.legal
    return legal[turn.seed % len(legal)]


def make(name: str, game: Game[Any]) -> Callable[[Turn], Answer]:
    if name == "random":
        return lambda turn: Answer(random_action(turn))
    if name not in NAMES and not re.match(r"oracle\W", name):
        raise InputError(f"Unknown bot {name!r}. {suggest(name, NAMES)}")
    if not isinstance(game, Fighter):
        raise InputError(f"bot:{name} plays only the fighter.")
    if habit := HABITS.get(name):
        return lambda turn: Answer(habit(game, game.as_seen(turn.observation)))
    from tokenbrawl.agents import solved

    return solved.adaptive(game) if name == "adaptive" else solved.oracle(game, _random_share(name))


def _random_share(name: str) -> float:
    dial = re.fullmatch(r"oracle(?::([0-9]*\.?[0-9]+))?", name)
    if dial is None or float(dial[1] or 0) > 1:
        raise InputError(
            f"bot:{name} is not a bot. Give the oracle's share of random moves, from 0 to 1, "
            "like this: bot:oracle:0.25."
        )
    return float(dial[1] or 0)
