"""The bots by name, and the ones that follow short rules. They see only what a model sees."""

from collections.abc import Callable
from typing import Any

from tokenbrawl.agents.turn import Turn
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.errors import InputError, suggest
from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.fighter.habits import HABITS
from tokenbrawl.sim.game import Game

NAMES = ("random", *HABITS)


def random_action(turn: Turn) -> str:
    legal = turn.legal
    return legal[turn.seed % len(legal)]


def make(name: str, game: Game[Any]) -> Callable[[Turn], Answer]:
    if name == "random":
        return lambda turn: Answer(random_action(turn))
    if name not in NAMES:
        raise InputError(f"Unknown bot {name!r}. {suggest(name, NAMES)}")
    if not isinstance(game, Fighter):
        raise InputError(f"bot:{name} plays only the fighter.")
    habit = HABITS[name]
    return lambda turn: Answer(habit(game, game.as_seen(turn.observation)))
