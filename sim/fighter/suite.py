"""The positions of the fighter bench, under the standard rules. Scores depend on them, so they never change.

Each is stored as the moves of a match between bots that led to it, so each can really occur.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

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
