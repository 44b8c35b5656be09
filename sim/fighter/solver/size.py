"""Whether a ruleset is small enough to solve, judged at once from its numbers."""

from math import comb

from tokenbrawl.sim.fighter.rules import Rules
from tokenbrawl.sim.solving import TooLarge

MAX_STATES = 500_000_000
"""Mirror images share 8 bytes, and about half of the states counted can occur: about 1 GB of values."""
MAX_TICKS = 100_000_000


def check_size(rules: Rules) -> None:
    """Raise TooLarge unless upper bounds on the table and on the simulation are within the limits."""
    under_way = 0
    for attack in rules.attacks.values():
        for frame in range(rules.interval, attack.frames, rules.interval):
            under_way += 2 if attack.startup < frame < attack.startup + attack.active else 1
    places = comb(rules.cells, 2) * (rules.max_meter + 1) ** 2
    states = places * (1 + under_way) ** 2 * rules.health**2 * rules.decisions
    ticks = places * (len(rules.actions) + 1 + under_way) ** 2 * rules.interval
    for size, limit, unit, cure in (
        (states, MAX_STATES, "states", "cells, health, max_meter or decisions"),
        (ticks, MAX_TICKS, "ticks to simulate", "cells, max_meter, interval or the number of attacks"),
    ):
        if size > limit:
            raise TooLarge(
                f"The ruleset {rules.name!r} is too large to solve: up to {size:,} {unit}, "
                f"and the limit is {limit:,}. It can be played but not graded. Lower {cure}."
            )
