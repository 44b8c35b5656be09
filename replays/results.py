"""The results of a tournament, a comparison or a bench, as typed objects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

from tokenbrawl.replays.bench.plan import BenchPlan, benches_under
from tokenbrawl.replays.bench.results import AgentResults, agents_under, overview, reader
from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.runs.rows import DecisionRow, MatchRow, decision_rows, match_row
from tokenbrawl.replays.runs.schedule import ScheduledMatch
from tokenbrawl.replays.summary import total
from tokenbrawl.replays.tournament.folder import (
    TournamentFolder,
    TournamentReader,
    folder_overview,
    tournament_row,
)
from tokenbrawl.replays.tournament.plan import TournamentPlan, is_tournament, read_plan
from tokenbrawl.sim.answer import storable
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.files import StrPath, as_path

_TakeMatch = Callable[[MatchRow, Log, Sequence[Grade]], None]


@dataclass(frozen=True)
class Standing:
    """One entrant's place in a tournament. A figure that the logs cannot support is None."""

    rank: int
    name: str
    kind: str
    """`model`, `bot`, `stand-in`, `custom` for a Python agent, or `remote`."""
    wins: int
    draws: int
    losses: int
    points: float
    rating: float | None
    """On the Elo scale, with a 95% interval from `low` to `high`."""
    low: float | None
    high: float | None
    rated_in: str
    """`main`, or `self-reported` for a remote entrant, whose rating is on a scale of its own."""
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    tokens: int
    cost_usd: float | None


@dataclass(frozen=True)
class Comparison:
    """What a comparison found. `score` is A's share of the points, with an interval from `low` to `high`."""

    finding: Literal["A", "B", "close", "undecided"] | None
    """None while the comparison is unfinished."""
    stronger: str | None
    pairs: int
    score: float | None
    low: float
    high: float


@dataclass(frozen=True)
class BenchScore:
    """One agent's score in one suite: the figure that `measure` names, with a 95% interval."""

    suite: str
    seed: int
    play_out: bool
    rank: int | None
    name: str
    kind: str
    measure: str
    value: float | None
    low: float | None
    high: float | None
    n: int
    """The number of observations behind `value`."""
    tokens: int
    cost_usd: float | None


@dataclass(frozen=True)
class RunResults:
    """What a run's logs show. Every list of rows in it can be given to `pandas.DataFrame` or polars'."""

    path: Path
    finished: bool
    standings: list[Standing]
    """A tournament's or a comparison's entrants, first to last. Empty for a bench."""
    champion: str | None
    comparison: Comparison | None
    scores: list[BenchScore]
    """A bench's agents, suite by suite. Empty for a tournament."""
    cost_usd: float | None
    """Everything that was paid for in the folder, probes included. None if any part is unknown."""
    warnings: list[str]
    """What a reader should know before quoting the figures."""
    data: dict[str, Any] = field(repr=False)
    """Every figure as plain JSON data, with the same fields as `report.json`, where that has them too."""
    _replay: Callable[[_TakeMatch], object] = field(repr=False, compare=False)

    @cached_property
    def matches(self) -> list[MatchRow]:
        """One row for each finished match that counts. The logs are read again on first use."""
        rows: list[MatchRow] = []
        self._replay(lambda row, log, grades: rows.append(row))
        return rows

    @cached_property
    def decisions(self) -> list[DecisionRow]:
        """One row for each side's decision in those matches. The logs are read again on first use."""
        rows: list[DecisionRow] = []
        self._replay(lambda row, log, grades: rows.extend(decision_rows(row.log, log, grades)))
        return rows


def read_run(folder: StrPath) -> RunResults:
    """Verify the logs of a tournament, a comparison or a bench, finished or not, and return its results.

    Raises InputError if the folder holds no run, and LogError if a log is damaged or is not as planned.
    """
    path = as_path(folder, "The folder")
    if kind_of_run(path) == "tournament":
        return tournament_results(TournamentReader(path, read_plan(path)).read_verified())
    return bench_results(path, agents_under(path))


def kind_of_run(folder: Path) -> Literal["tournament", "bench"]:
    """Say what a folder holds. A comparison is a tournament. Raises InputError if it holds neither."""
    if folder.is_file():
        raise InputError(
            f"{folder} is a file, and not a tournament's folder. For one log, use `tokenbrawl show`."
        )
    if not folder.exists():
        raise InputError(f"There is no folder {folder}.")
    if not (is_tournament(folder) or benches_under(folder)):
        raise InputError(
            f"{folder} is not a tournament's folder, nor a bench's. For loose logs, use `watch` or `verify`."
        )
    return "tournament" if is_tournament(folder) else "bench"


def tournament_results(folder: TournamentFolder) -> RunResults:
    data = folder_overview(folder)
    return RunResults(
        path=folder.path,
        finished=folder.state.finished,
        standings=[Standing(**_fields_of(Standing, row)) for row in data["standings"]],
        champion=data["champion"],
        comparison=data["comparison"] and Comparison(**_fields_of(Comparison, data["comparison"])),
        scores=[],
        cost_usd=data["cost_usd"],
        warnings=data["warnings"],
        data=data,
        _replay=partial(_replay_tournament, folder.path.absolute(), folder.state.plan),
    )


def bench_results(path: Path, agents: Sequence[AgentResults]) -> RunResults:
    """Read the agents' folders, which are at or under `path`."""
    data = overview([agent.read() for agent in agents])
    rows = [suite | row | row["headline"] for suite in data["suites"] for row in suite["agents"]]
    return RunResults(
        path=path,
        finished=data["status"] == "finished",
        standings=[],
        champion=None,
        comparison=None,
        scores=[BenchScore(**_fields_of(BenchScore, row)) for row in rows],
        cost_usd=total([row["in_folder"]["cost_usd"] for row in rows]),
        warnings=[warning for suite in data["suites"] for warning in suite["warnings"]],
        data=data,
        _replay=partial(
            _replay_benches, path.absolute(), [(one.path.relative_to(path), one.plan) for one in agents]
        ),
    )


def _fields_of(kind: type, data: Mapping[str, Any]) -> dict[str, Any]:
    return {wanted.name: data[wanted.name] for wanted in fields(kind)}


def _replay_tournament(path: Path, plan: TournamentPlan, take: _TakeMatch) -> None:
    def visit(scheduled: ScheduledMatch, log: Log, grades: Sequence[Grade]) -> None:
        take(tournament_row(scheduled, log, grades), log, grades)

    TournamentReader(path, plan, visit=visit).read_verified()


def _replay_benches(root: Path, benches: Sequence[tuple[Path, BenchPlan]], take: _TakeMatch) -> None:
    def visit(folder: Path, scheduled: ScheduledMatch, log: Log, grades: Sequence[Grade]) -> None:
        path = storable((folder / scheduled.path).as_posix())
        take(match_row(path, scheduled.group, None, log, grades), log, grades)

    for folder, plan in benches:
        reader(root / folder, plan, partial(visit, folder)).read_verified()
