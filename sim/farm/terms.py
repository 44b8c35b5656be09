"""A scenario's terms, and what the two plans come to under them."""

from typing import NamedTuple, Self

GATHER, BUILD, IDLE = "gather", "build", "idle"
PLANS = (GATHER, BUILD)
"""Each is named by its first action: gather to the end, or finish the farm and then gather."""
VARIANTS = ("deadline", "target", "yield", "silent")


class Terms(NamedTuple):
    deadline: int
    target: int
    gathers: int
    """Gold for a day's gathering."""
    yields: int
    """Gold from the farm on each day after the one that finishes it."""
    takes: int
    """Days of building."""


class Holding(NamedTuple):
    """At the start of `day`, which counts from 1."""

    day: int = 1
    gold: int = 0
    built: int = 0

    def after(self, terms: Terms, action: str) -> "Holding":
        income = terms.gathers * (action == GATHER) + terms.yields * (self.built >= terms.takes)
        return Holding(self.day + 1, self.gold + income, self.built + (action == BUILD))

    def follow(self, terms: Terms, plan: str) -> str:
        return BUILD if plan == BUILD and self.built < terms.takes else GATHER

    def finish(self, terms: Terms, plan: str) -> int | None:
        """The day on which a plan reaches the target, if that is in time and the terms stay."""
        building = terms.takes - self.built if plan == BUILD else 0
        rate = terms.gathers + terms.yields * (self.built + building >= terms.takes)
        owed = terms.target - self.gold
        day = self.day - 1 + building - (-owed // rate) if owed > 0 else self.day
        return day if day <= terms.deadline else None

    def best_plan(self, terms: Terms) -> str:
        """The one that reaches the target soonest. If they are level, or neither does, gathering."""
        return min(PLANS, key=lambda plan: self.finish(terms, plan) or terms.deadline + 1)


class Scenario(NamedTuple):
    variant: int
    change: int
    """The first day of the later terms."""
    first: Terms
    later: Terms

    @classmethod
    def of(cls, opening: tuple[int, ...]) -> Self:
        return cls(opening[0], opening[1], Terms(*opening[2:7]), Terms(*opening[7:]))

    @property
    def opening(self) -> tuple[int, ...]:
        return self.variant, self.change, *self.first, *self.later

    def terms(self, day: int) -> Terms:
        return self.first if day < self.change else self.later

    def at_change(self, plan: str) -> Holding:
        holding = Holding()
        while holding.day < self.change:
            holding = holding.after(self.first, holding.follow(self.first, plan))
        return holding

    @property
    def is_control(self) -> bool:
        """Whether the best opening plan still wins after the change."""
        plan = Holding().best_plan(self.first)
        return self.at_change(plan).finish(self.later, plan) is not None
