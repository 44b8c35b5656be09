"""All that the rest of Tokenbrawl needs to know about one bench suite."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from tokenbrawl.replays.bench.plan import Cell, Item
from tokenbrawl.replays.bench.rates import K, Rate
from tokenbrawl.replays.bench.tables import Data, Table
from tokenbrawl.replays.bench.tasks import BenchOptions, Tasks
from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log


class TaskResult(NamedTuple):
    cell: Cell
    task: str
    item: Item
    outgrown: bool
    facts: Any
    """The suite's own."""


class Picture(NamedTuple):
    """A chart for the report. `places` are the agents in it, by their rows in the leaderboard."""

    title: str
    note: str
    svg: Markup
    places: list[int]


class Suite(NamedTuple):
    game: str
    """The name of the game that its tasks are played in."""
    options: Sequence[str]
    """The fields of `BenchOptions` that it takes. Every suite also takes `cap`, `limit` and `seed`."""
    add_tasks: Callable[[BenchOptions, Tasks], None]
    measure: str
    """What the leaderboard ranks by."""
    facts: Callable[[Log, Sequence[Grade], Cell, int | None], Any]
    """From a log, its grades, its cell, and the decision from which its conversation no longer fitted."""
    headline: Callable[[Sequence[TaskResult]], Rate]
    figures: Callable[[Sequence[TaskResult]], dict[str, Any]]
    tables: Sequence[Table]
    faults: Callable[[Any], Iterable[str | None]]
    """From a task's facts, the kinds of failure that its log is an example of."""
    charts: Callable[[Sequence[Data]], list[Picture]] = lambda agents: []
    warnings: Callable[[Data], list[str]] = lambda agent: []
    cost_figures: Callable[[Sequence[TaskResult], float | None], dict[str, Any]] = lambda results, cost: {}
    """Figures that depend on what the leaderboard's tasks cost."""
    note: str = ""
    """Shown under the suite's heading in the report."""
    single_positions: bool = False
    """Each task is one decision under a cap, so there is no bank, and several caps may be given."""


def alike(groups: Mapping[K, Sequence[TaskResult]]) -> dict[K, list[TaskResult]]:
    """Each group cut down to the tasks that all of them have, so that they can be compared."""
    held = [{mark.task for mark in group if mark.facts is not None} for group in groups.values()]
    common = set.intersection(*held) if held else set()
    return {key: [mark for mark in group if mark.task in common] for key, group in groups.items()}
