"""What a scenario hides, the numbers of the fight, and the seeded scenarios."""

from functools import lru_cache
from typing import NamedTuple, Self

from tokenbrawl.sim.dice import Dice

VARIANTS = ("static", "reversal", "pattern", "pattern-shift")
TYPES = ("brin", "dulk", "fesk", "gorm", "hux", "jool", "kesp", "mirl", "nuv", "plom", "tav", "zeb")
WEAK, FAIR, STRONG = 1, 2, 8
HEALTH, FOE_HEALTH = 9, 40
"""Of each creature. A foe's hit takes 1."""

Three = tuple[int, ...]


class Scenario(NamedTuple):
    """Creatures are numbered from 0 on each side."""

    variant: int
    change: int
    """The first turn after the change, from 1. The steady variants ignore it."""
    types: tuple[int, ...]
    """The player's three, then the foes'."""
    strong: Three
    """For each foe, the player's creature that is strong against it."""
    twist: int
    """1 or 2: how many places after the strong creature the weak one is."""
    first_foe: int
    order: int
    """In the pattern variants, the step of the cycle: 1 or 2. Otherwise a seed for the order of foes."""

    @classmethod
    def of(cls, opening: tuple[int, ...]) -> Self:
        return cls(opening[0], opening[1], opening[2:8], opening[8:11], *opening[11:])

    @property
    def opening(self) -> tuple[int, ...]:
        return self.variant, self.change, *self.types, *self.strong, self.twist, self.first_foe, self.order

    @property
    def names(self) -> list[str]:
        return [TYPES[number] for number in self.types]

    @property
    def cycles(self) -> bool:
        """The foe follows a cycle and comes unseen. Otherwise it has no order, and is shown beforehand."""
        return VARIANTS[self.variant].startswith("pattern")

    @property
    def changes(self) -> bool:
        return VARIANTS[self.variant] in ("reversal", "pattern-shift")

    def damage(self, turn: int, creature: int, foe: int) -> int:
        flipped = self.changes and not self.cycles and turn >= self.change
        if creature == self.strong[foe]:
            return WEAK if flipped else STRONG
        if creature == (self.strong[foe] + self.twist) % 3:
            return STRONG if flipped else WEAK
        return FAIR

    def foe(self, turn: int, last: int, foes: Three) -> int:
        """Who fights on a turn after the first. `foes` are their healths, of which one is above 0."""
        if not self.cycles:
            return next(foe for foe in _order(self.order, turn) if foes[foe])
        step = 3 - self.order if self.changes and turn >= self.change else self.order
        return next(foe for n in (1, 2, 3) if foes[foe := (last + n * step) % 3])


@lru_cache(maxsize=1 << 14)
def _order(seed: int, turn: int) -> list[int]:
    """Each foe comes once in every three turns, so that none is left for the end by chance."""
    foes, place = Dice("battle order", seed, (turn - 1) // 3).shuffled(range(3)), (turn - 1) % 3
    return foes[place:] + foes[:place]


def scenario(variant: int, number: int) -> Scenario:
    dice = Dice("battle", variant, number)
    types, strong = tuple(dice.shuffled(range(len(TYPES)))[:6]), tuple(dice.shuffled(range(3)))
    drawn = Scenario(variant, dice.between(9, 11), types, strong, dice.between(1, 2), 0, 0)
    if drawn.cycles:
        return drawn._replace(first_foe=dice.between(0, 2), order=dice.between(1, 2))
    order = dice.between(0, 10**6)
    return drawn._replace(first_foe=_order(order, 1)[0], order=order)
