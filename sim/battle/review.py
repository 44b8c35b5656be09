"""What a game of Battle shows of learning, and why it was lost."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tokenbrawl.sim.battle.scenarios import STRONG
from tokenbrawl.sim.battle.state import IDLE, State, can_win, living

FAILURES = ("did not adapt", "forgot", "slow to learn", "unreadable")


class Review(NamedTuple):
    failure: str | None
    relearning: int
    """Turns that repeated a pairing already seen to be poor, with a better or untried one at hand."""
    met_change: bool
    adapted_in: int | None
    """Turns from the change to the first of two strong hits in a row."""


def review(turns: Sequence[tuple[State, str]], won: bool) -> Review:
    scenario = turns[0][0].scenario
    old = scenario._replace(change=len(turns) + 2)
    seen: dict[tuple[int, int], int] = {}
    follows: dict[int, int] = {}
    lost_on: Counter[str] = Counter()
    relearning, warned, hits = 0, False, list[bool]()
    for state, action in turns:
        turn, foe, creature = state.turn, state.foe, state.fielded(action)
        last = state.blows[-1].foe if state.blows else None
        if scenario.changes and turn == scenario.change:
            (follows if scenario.cycles else seen).clear()
        damage = 0 if action == IDLE else scenario.damage(turn, creature, foe)
        expected = foe if last is None else old.foe(turn, last, state.foes)
        known = not scenario.cycles or len(living(state.foes)) == 1 or (last, foe) in follows.items()
        better = any(seen.get((other, foe), STRONG) > damage for other in living(state.own))
        slip = None
        if action == IDLE:
            slip = "unreadable"
        elif damage < STRONG and warned and creature == old.strong[expected]:
            slip = "did not adapt"
        elif known and better and (creature, foe) in seen:
            slip, relearning = "forgot", relearning + 1
        if slip and can_win(scenario, state.own, state.foes, foe):
            lost_on[slip] += 1
        if scenario.changes and turn >= scenario.change:
            hits.append(damage == STRONG)
            warned |= foe != expected or damage not in (0, old.damage(turn, creature, foe))
        if damage:
            seen[creature, foe] = damage
        if last is not None:
            follows[last] = foe
    failure = None if won else max(lost_on, key=lost_on.__getitem__, default="slow to learn")
    adapted = next((n for n, pair in enumerate(pairwise(hits)) if all(pair)), None)
    return Review(failure, relearning, bool(hits), adapted)
