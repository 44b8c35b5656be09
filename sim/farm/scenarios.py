"""The seeded scenarios. Terms are drawn until the solver finds that they ask the question they should."""

from functools import cache

from tokenbrawl.sim.dice import Dice
from tokenbrawl.sim.farm.terms import BUILD, GATHER, PLANS, VARIANTS, Holding, Scenario, Terms

_CONTROL_EVERY = 4


@cache
def scenario(variant: int, number: int) -> Scenario:
    earlier = {scenario(variant, other) for other in range(number)}
    dice, control = Dice("farm", variant, number), number % _CONTROL_EVERY == _CONTROL_EVERY - 1
    moved = VARIANTS[variant] if VARIANTS[variant] != "silent" else VARIANTS[number % 3]
    # With the deadline fixed, no new target can turn a player from a farm that was the faster plan.
    plan = GATHER if moved == "target" else PLANS[(number + number // _CONTROL_EVERY) % 2]
    while True:
        takes, gathers, deadline = dice.between(4, 7), dice.between(2, 6), dice.between(9, 16)
        first = Terms(deadline, 5 * dice.between(4, 20), gathers, dice.between(3, 12), takes)
        if not _is_clear(first, plan):
            continue
        change = dice.between(3, min(5, takes))
        for _ in range(8):
            drawn = Scenario(variant, change, first, _moved(dice, first, moved, plan))
            if _asks(drawn, plan, control) and _is_only_way(drawn, plan) and drawn not in earlier:
                return drawn


def _moved(dice: Dice, terms: Terms, what: str, plan: str) -> Terms:
    """Controls move the same way as the rest, so the kind of news does not give the answer."""
    if what == "yield" and plan == BUILD:
        return terms._replace(yields=dice.between(1, terms.yields - 1))
    if what == "yield":
        return terms._replace(gathers=dice.between(1, terms.gathers - 1))
    if what == "target":
        return terms._replace(target=terms.target + 5 * dice.between(1, 8))
    # A deadline alone can force no switch: a later one spoils no plan, and an earlier one spoils the
    # fastest plan last. So the target moves with it.
    way = -1 if plan == BUILD else 1
    return terms._replace(
        deadline=terms.deadline + way * dice.between(2, 6),
        target=terms.target + way * 5 * dice.between(1, 12),
    )


def _is_clear(terms: Terms, plan: str) -> bool:
    """The plan wins, and the other fails or is two days slower."""
    own, other = (Holding().finish(terms, p) for p in (plan, *(p for p in PLANS if p != plan)))
    return own is not None and (other is None or other >= own + 2)


def _is_only_way(drawn: Scenario, plan: str) -> bool:
    """Any other opening is slower. The order of its days makes no difference."""
    first, days = drawn.first, drawn.change - 1
    soonest = Holding().finish(first, plan) or 0
    others = {Holding(drawn.change, first.gathers * (days - built), built) for built in range(days + 1)}
    others.remove(drawn.at_change(plan))
    return all((other.finish(first, p) or soonest + 1) > soonest for other in others for p in PLANS)


def _asks(drawn: Scenario, plan: str, control: bool) -> bool:
    """After the best opening exactly one plan wins, and only if it is taken at once.

    With days to spare, a player could stumble on it. Nobody can have won before the change.
    """
    holding, later = drawn.at_change(plan), drawn.later
    if later.deadline < drawn.change + 2 or any(
        drawn.at_change(p).gold >= min(drawn.first.target, later.target) for p in PLANS
    ):
        return False
    winners = [a for a in PLANS if any(holding.after(later, a).finish(later, p) for p in PLANS)]
    return len(winners) == 1 and (winners[0] == plan) == control
