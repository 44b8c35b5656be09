"""What one agent is to play of one suite. It is stored with the logs, whole, and holds no results."""

from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tokenbrawl.replays import records
from tokenbrawl.replays.calibration import bank_in_thoughts
from tokenbrawl.replays.records import Header, Plain, Side
from tokenbrawl.replays.runs.match_summary import MatchSummary
from tokenbrawl.replays.runs.plan_file import continued_side, load, slug, store
from tokenbrawl.replays.runs.schedule import ScheduledMatch
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.games import make_game

BENCH_FILE = "bench.json"
BENCH_VERSION = 2
SOLVER = Side(name="bot:oracle", kind="bot", provider="bot", model="oracle", bank=None, pacing="own")

Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_.-]{0,80}$")]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)


class Item(_Stored):
    """A position, scenario or question. `moves` are played before the agent takes over."""

    opening: list[int]
    moves: list[list[str | None]] = []
    kind: str = ""
    seed: int | None = None
    """Where `match --seed` gives the same task."""


class Cell(_Stored):
    """Tasks under one set of conditions. A task is an item's name, with `_N` after it for a repeat."""

    labels: dict[str, str]
    rules: Plain
    prompt: str
    tasks: list[Name]
    opponent: Literal["solver", "itself"] | None = None
    conversation: bool = False
    cap: Annotated[int, Field(ge=1)] | None = None
    stop: Annotated[int, Field(ge=1)] | None = None


def item_of(task: str) -> str:
    return task.partition("_")[0]


class BenchPlan(_Stored):
    version: int = BENCH_VERSION
    suite: str
    game: str | None = None
    """Where the suite is not named after its game."""
    seed: int
    play_out: bool
    grammar: int = 1
    wording: int = 1
    """The versions that all its tasks are played under. Version 1 of this file had only the first of each."""
    agent: Side
    prompts: dict[str, str]
    items: dict[Name, Item]
    cells: Annotated[dict[Name, Cell], Field(min_length=1)]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        for name, cell in self.cells.items():
            if cell.prompt not in self.prompts or not self.items.keys() >= set(map(item_of, cell.tasks)):
                raise ValueError(f"{name} names a prompt or an item that is not there")
        return self

    @property
    def section(self) -> str:
        """Results compare only within one."""
        return self.suite + "-played-out" * self.play_out + f"-seed{self.seed}" * bool(self.seed)

    def folder(self, out: Path) -> Path:
        return out / self.section / slug(self.agent["name"])

    @cached_property
    def entrants(self) -> list[Side]:
        return [self.agent, SOLVER]

    @cached_property
    def names(self) -> list[str]:
        return [side["name"] for side in self.entrants]

    def make_game(self) -> Game[Any]:
        return make_game(self.game or self.suite, next(iter(self.cells.values())).rules)

    def task(self, scheduled: ScheduledMatch) -> tuple[Cell, str]:
        cell = self.cells[scheduled.group]
        return cell, cell.tasks[scheduled.slot]

    def set_up(self, scheduled: ScheduledMatch) -> tuple[Game[Any], Header]:
        cell, task = self.task(scheduled)
        game, item = make_game(self.game or self.suite, cell.rules), self.items[item_of(task)]
        agent = self.agent if cell.cap is None else self.agent | {"cap": cell.cap}
        if "calibration" in agent:  # Tasks differ in length, and each has an instinct for every decision.
            agent = agent | {"bank": bank_in_thoughts(agent, game, tuple(item.opening))}
        # The same for every agent, so that each meets the same choices by the solver.
        key = f"{self.seed}/{scheduled.group}/{task}".encode()
        seed = int.from_bytes(blake2b(key, digest_size=6).digest()) if item.seed is None else item.seed
        sides = [SOLVER if entrant else agent for entrant in scheduled.sides]
        prompt = self.prompts[cell.prompt]
        header = records.header(game, seed, tuple(item.opening), prompt, sides, self.grammar, self.wording)
        if cell.conversation:
            header["conversation"] = True
        if cell.stop:
            header["stop"] = cell.stop
        if item.moves:
            source = f"the suite's {item_of(task)}"
            header["origin"] = {"log": source, "hash": None, "agents": ["a bot"] * 2, "moves": item.moves}
        return game, header

    @property
    def calibration_prompt(self) -> str:
        return self.prompts[next(iter(self.cells.values())).prompt]

    def continuing(self, earlier: "BenchPlan") -> "BenchPlan":
        """This plan on the terms that an earlier run in the same folder began with."""
        prompts = {name: earlier.prompts.get(name, text) for name, text in self.prompts.items()}
        terms = {"grammar": earlier.grammar, "wording": earlier.wording, "prompts": prompts}
        return BenchPlan.model_validate(
            dict(self) | terms | {"agent": continued_side(self.agent, earlier.agent)}
        )

    def save(self, folder: Path) -> None:
        """Store it with the tasks of the plan that is there already."""
        whole = self.joined(read_bench(folder)) if (folder / BENCH_FILE).is_file() else self
        store(folder / BENCH_FILE, whole.model_dump_json())

    def joined(self, earlier: "BenchPlan") -> "BenchPlan":
        """With the tasks of an earlier run in the same folder."""
        cells = dict(earlier.cells)
        for name, cell in self.cells.items():
            tasks = dict.fromkeys([*(cells[name].tasks if name in cells else ()), *cell.tasks])
            cells[name] = cell.model_copy(update={"tasks": list(tasks)})
        prompts, items = earlier.prompts | self.prompts, earlier.items | self.items
        return BenchPlan.model_validate(dict(self) | {"cells": cells, "prompts": prompts, "items": items})


class CellTasks:
    """One cell's tasks, and those of them that have been played."""

    set_size = 1

    def __init__(self, name: str, cell: Cell) -> None:
        self._tasks = cell.tasks
        self.key, self.entrants = name, {None: (0,), "solver": (0, 1), "itself": (0, 0)}[cell.opponent]
        self.played: dict[int, MatchSummary] = {}
        self.done = 0

    def wanted(self, ahead: int = 1) -> int:
        return len(self._tasks)

    def scheduled(self, slot: int) -> ScheduledMatch:
        path = f"matches/{self.key}/{self._tasks[slot]}.tbr"
        return ScheduledMatch(self.key, slot, self.entrants, path)

    def left(self) -> list[ScheduledMatch]:
        finished = {slot for slot, played in self.played.items() if played.score is not None}
        return [self.scheduled(slot) for slot in range(self.wanted()) if slot not in finished]


class BenchState:
    """How far a bench has got."""

    def __init__(self, plan: BenchPlan) -> None:
        self.plan = plan
        self._groups = {name: CellTasks(name, cell) for name, cell in plan.cells.items()}

    @property
    def finished(self) -> bool:
        return all(cell_tasks.done == cell_tasks.wanted() for cell_tasks in self._groups.values())

    def in_order(self) -> list[CellTasks]:
        return list(self._groups.values())

    def group(self, key: str) -> CellTasks:
        return self._groups[key]

    def add(self, scheduled: ScheduledMatch, summary: MatchSummary) -> list[CellTasks]:
        cell_tasks = self.group(scheduled.group)
        cell_tasks.played[scheduled.slot] = summary
        cell_tasks.done += summary.score is not None
        return []


def benches_under(folder: Path) -> list[Path]:
    """The folder may be a bench's `--out`, one suite in it, or one agent in that."""
    return sorted(path.parent for depth in range(3) for path in folder.glob("*/" * depth + BENCH_FILE))


def read_bench(folder: Path) -> BenchPlan:
    return load(folder / BENCH_FILE, BenchPlan, BENCH_VERSION)
