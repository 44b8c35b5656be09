"""The 59 fixed positions. Scores depend on them, so they never change."""

from functools import cache
from importlib.resources import files

from tokenbrawl.sim.chopsticks.moves import Position, parsed


@cache
def suite() -> tuple[Position, ...]:
    return tuple(map(parsed, (files(__package__) / "suite.txt").read_text(encoding="ascii").split()))
