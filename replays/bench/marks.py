"""The little that a report needs of one finished task, and what a suite must say of its own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from tokenbrawl.replays.bench.plan import Cell, Item
from tokenbrawl.replays.bench.rates import K, Rate
from tokenbrawl.replays.bench.tables import Table
from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.sim.answer import SMALLEST_CONTEXT
from tokenbrawl.sim.match import OVERFLOW


class Mark(NamedTuple):
    cell: Cell
    task: str
    item: Item
    outgrown: bool
    facts: Any
    """The suite's own."""


class Marking(NamedTuple):
    measure: str
    """What the leaderboard ranks by."""
    facts: Callable[[Log, Sequence[Grade], Cell, int | None], Any]
    """From a log, its grades, its cell, and the decision from which its conversation no longer fitted."""
    headline: Callable[[Sequence[Mark]], Rate]
    figures: Callable[[Sequence[Mark]], dict[str, Any]]
    tables: Sequence[Table]
    faults: Callable[[Any], Iterable[str | None]]
    """From a task's facts, the kinds of failure that its log is an example of."""


def outgrown_at(log: Log) -> int | None:
    """Where the conversation outgrew the model. Nothing from there on is scored.

    Some servers drop old turns and say nothing. That shows as a count of prompt tokens that stops growing.
    """
    match = log.match
    found = [len(match.steps)] if match.result and match.result.reason == OVERFLOW else []
    for side in range(match.game.sides if match.conversation else 0):
        own = (r for step in match.steps for r in step.rulings if r.side == side)
        counts = [(r.decision, r.answer.usage.input) for r in own if r.answer.usage and r.answer.usage.input]
        most = max((count for _, count in counts), default=0)
        for (_, before), (decision, now) in pairwise(counts):
            if now <= before < SMALLEST_CONTEXT:
                break  # This server leaves cached tokens out, so its counts say nothing.
            # A router's providers count a little differently, so a small dip must be near the ceiling.
            if now <= before and (now < 0.9 * before or before >= 0.8 * most):
                found.append(decision)
                break
    return min(found, default=None)


def alike(groups: Mapping[K, Sequence[Mark]]) -> dict[K, list[Mark]]:
    """Each group cut down to the tasks that all of them have, so that they can be compared."""
    held = [{mark.task for mark in group if mark.facts is not None} for group in groups.values()]
    common = set.intersection(*held) if held else set()
    return {key: [mark for mark in group if mark.task in common] for key, group in groups.items()}
