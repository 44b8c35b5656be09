"""The 59 positions of the Chopsticks bench. Scores depend on them, so they must never change."""

from functools import cache
from importlib.resources import files

from tokenbrawl.sim.chopsticks.moves import Position, parsed


@cache
def suite() -> tuple[Position, ...]:
    """Return the bench's positions, read from `suite.txt`."""
    return tuple(map(parsed, (files(__package__) / "suite.txt").read_text(encoding="ascii").split()))
