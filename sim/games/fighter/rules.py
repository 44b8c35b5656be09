"""The settings in a fighter ruleset, and their valid ranges."""

import re
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, model_validator

from tokenbrawl.sim.settings import Named, Settings

ADVANCE, RETREAT, BLOCK, STAND = "advance", "retreat", "block", "stand"
TRAINING_RULES = "ambush"
"""The shipped ruleset for training and for small models. The pacing bench is played under others."""
_RESERVED = (ADVANCE, RETREAT, BLOCK, STAND, "action", "effort", "note")


class Attack(Settings):
    """One attack. It winds up for `startup` ticks, can hit for `active` ticks, and recovers for `recovery`.

    `reach` is how far it can hit and `push` is how far it knocks the opponent back, both in cells. `chip` is
    the damage that it does when it is blocked. With `ignores_guard`, it cannot be blocked. `meter_cost` is
    how much meter it spends, which a fighter gains by being hit.
    """

    startup: Annotated[int, Field(ge=0, le=600)]
    active: Annotated[int, Field(ge=1, le=600)]
    recovery: Annotated[int, Field(ge=0, le=600)]
    reach: Annotated[int, Field(ge=1, le=63)]
    damage: Annotated[int, Field(ge=0, le=1000)]
    chip: Annotated[int, Field(ge=0, le=1000)] = 0
    push: Annotated[int, Field(ge=0, le=63)] = 0
    meter_cost: Annotated[int, Field(ge=0, le=20)] = 0
    ignores_guard: bool = False

    @cached_property
    def frames(self) -> int:
        """Return how many ticks the whole attack lasts."""
        return self.startup + self.active + self.recovery


class Rules(Named):
    """A fighter ruleset: the stage, the clock and the attacks.

    A match has at most `decisions` decision points, which are `interval` ticks apart. A step forward or back
    happens on the tick `advance_tick` or `retreat_tick` of an interval.
    """

    cells: Annotated[int, Field(ge=3, le=64)]
    health: Annotated[int, Field(ge=1, le=1000)]
    max_meter: Annotated[int, Field(ge=0, le=20)]
    decisions: Annotated[int, Field(ge=1, le=500)]
    interval: Annotated[int, Field(ge=1, le=300)]
    advance_tick: Annotated[int, Field(ge=0)]
    retreat_tick: Annotated[int, Field(ge=0)]
    attacks: dict[str, Attack]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        """Check the attacks' names, and the limits that involve more than one setting."""
        for key, tick in (("advance_tick", self.advance_tick), ("retreat_tick", self.retreat_tick)):
            if tick >= self.interval:
                raise ValueError(f"{key} is {tick}, but the last tick of an interval is {self.interval - 1}")
        if not 1 <= len(self.attacks) <= 12:
            raise ValueError(f"there are {len(self.attacks)} attacks; a ruleset has 1 to 12")
        for name, attack in self.attacks.items():
            if name in _RESERVED:
                raise ValueError(f"an attack cannot be called {name!r}: the word has a meaning already")
            # A model whose Token Bank is empty has only a few tokens in which to name the attack.
            if len(name) > 16 or not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
                raise ValueError(
                    f"the attack name {name[:40]!r} must be one lower-case word of up to 16 characters"
                )
            if attack.meter_cost > self.max_meter:
                raise ValueError(
                    f"attacks.{name}.meter_cost is {attack.meter_cost}, above max_meter ({self.max_meter})"
                )
        return self

    @property
    def actions(self) -> tuple[str, ...]:
        """Return every action that a player can choose, in the order that prompts and tables use."""
        return (ADVANCE, RETREAT, BLOCK, *self.attacks)
