"""A game of Battle at one moment, and whether it can still be won."""

from functools import lru_cache
from typing import NamedTuple

from tokenbrawl.sim.battle.scenarios import HEALTH, STRONG, Scenario, Three

ATTACK, IDLE = "attack", "idle"


class Blow(NamedTuple):
    """A turn as the player saw it. A wasted one dealt 0."""

    creature: int
    foe: int
    damage: int


class State(NamedTuple):
    scenario: Scenario
    own: Three
    foes: Three
    """The creatures' healths."""
    active: int
    foe: int
    """Who fights next, which in the pattern variants the player is not shown."""
    blows: tuple[Blow, ...] = ()
    ending: str | None = None

    @property
    def turn(self) -> int:
        return len(self.blows) + 1

    def fielded(self, action: str) -> int:
        return self.active if action in (ATTACK, IDLE) else self.scenario.names.index(action.split()[1])

    def action_for(self, creature: int) -> str:
        return ATTACK if creature == self.active else f"switch {self.scenario.names[creature]}"


def after_damage(healths: Three, who: int, damage: int) -> Three:
    return (*healths[:who], max(0, healths[who] - damage), *healths[who + 1 :])


def living(healths: Three) -> list[int]:
    return [creature for creature, health in enumerate(healths) if health]


@lru_cache(maxsize=1 << 16)
def can_win(scenario: Scenario, own: Three, foes: Three, foe: int) -> bool:
    """Whether any line wins, for a player who knew everything. Every turn costs 1 health."""
    if sum(own) < sum(-(-health // STRONG) for health in foes):
        return False
    turn = 3 * HEALTH - sum(own) + 1
    for damage, creature in sorted(((scenario.damage(turn, c, foe), c) for c in living(own)), reverse=True):
        left = after_damage(foes, foe, damage)
        if not any(left):
            return True
        if can_win(scenario, after_damage(own, creature, 1), left, scenario.foe(turn + 1, foe, left)):
            return True
    return False
