"""The little that a report needs of one finished task, and what a suite must say of its own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tokenbrawl.replays.bench.plan import Cell, Item
from tokenbrawl.replays.bench.rates import K, Rate
from tokenbrawl.replays.bench.tables import Table
from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log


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


def alike(groups: Mapping[K, Sequence[Mark]]) -> dict[K, list[Mark]]:
    """Each group cut down to the tasks that all of them have, so that they can be compared."""
    held = [{mark.task for mark in group if mark.facts is not None} for group in groups.values()]
    common = set.intersection(*held) if held else set()
    return {key: [mark for mark in group if mark.task in common] for key, group in groups.items()}
