"""Scripted stand-ins for a model: they spend tokens and run dry, and say that they are scripted."""

from collections.abc import Callable
from typing import Any

from tokenbrawl.agents.bots import random_action
from tokenbrawl.agents.turn import Turn
from tokenbrawl.sim.answer import Answer, Usage
from tokenbrawl.sim.errors import InputError, suggest
from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.fighter.habits import spacing
from tokenbrawl.sim.game import Game

NAMES = ("saver", "spender")
THOUGHT = 500
GUESS = 2


def make(name: str, game: Game[Any]) -> Callable[[Turn], Answer]:
    if name not in NAMES:
        raise InputError(f"Unknown stand-in {name!r}. {suggest(name, NAMES)}")
    if not isinstance(game, Fighter):
        raise InputError(f"standin:{name} plays only the fighter.")

    def act(turn: Turn) -> Answer:
        seen, cap = turn.observation, turn.cap or THOUGHT
        if cap < THOUGHT // 2 or (name == "saver" and seen["gap"] > 2):
            return Answer(random_action(turn), usage=Usage(GUESS))
        action = spacing(game, game.as_seen(seen))
        text = f"(Scripted stand-in, not a model.) The gap is {seen['gap']}.\nACTION: {action}"
        return Answer(text, usage=Usage(min(cap, THOUGHT)))

    return act
