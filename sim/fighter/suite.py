"""The positions of the fighter bench, under the standard rules. Scores depend on them, so they never change.

Each is stored as the moves of a match between bots that led to it, so each can really occur.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.fighter.mechanics import State
from tokenbrawl.sim.game import Moves, Opening

KINDS = ("punish", "incoming smash", "corner", "lethal", "last seconds", "neutral")


class Spot(NamedTuple):
    """One bench position, given as an opening and the moves that lead to it. Side 0 is to choose."""

    name: str
    mixed: bool
    """Whether no single action is safe here, so the bench asks repeatedly to see the agent's mix of
    actions.
    """
    opening: Opening
    moves: tuple[Moves, ...]


@cache
def suite() -> tuple[Spot, ...]:
    """Return the bench's positions, read from `suite.txt`."""
    spots = []
    for line in (files(__package__) / "suite.txt").read_text(encoding="ascii").splitlines():
        name, play, opening, *steps = line.split()
        moves = tuple(tuple(action or None for action in step.split("/")) for step in steps)
        spots.append(Spot(name, play == "mixed", tuple(map(int, opening.split(","))), moves))
    return tuple(spots)


def kind_of(game: Fighter, state: State) -> str | None:
    """Classify a position as one of `KINDS`. If several fit, the first one tested here wins.

    Return None if the opponent is in an attack, other than a smash, that can still land.
    """
    rules, (me, them) = game.ruleset, state.situation
    if them.attack:
        attack = rules.attacks[them.attack]
        if them.frame >= attack.startup + attack.active:
            return "punish"
        return "incoming smash" if them.attack == "smash" else None
    if rules.decisions - state.decision <= 3:
        return "last seconds"
    for side in (0, 1):
        usable = (rules.attacks[action] for action in game.legal(state, side) if action in rules.attacks)
        if any(attack.reach >= state.gap and attack.damage >= state.health[1 - side] for attack in usable):
            return "lethal"
    return "corner" if me.cell == 0 or them.cell == rules.cells - 1 else "neutral"
