"""Verifying the benches in a folder and writing their report."""

import csv
import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from tokenbrawl.replays.bench.plan import benches_under, read_bench
from tokenbrawl.replays.bench.results import MARKINGS, Paper, overview
from tokenbrawl.replays.bench.tables import Data, Laid, Table, lay_out
from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.outgrown import outgrown_at
from tokenbrawl.replays.report.files import publish
from tokenbrawl.replays.report.page import pages
from tokenbrawl.replays.report.tables import DECISION_COLUMNS, cell, decision_rows
from tokenbrawl.replays.summary import dollars
from tokenbrawl.replays.tournament.schedule import Fixture
from tokenbrawl.sim.answer import storable
from tokenbrawl.sim.errors import InputError

TASK_COLUMNS = (
    *("log", "suite", "name", "kind", "cell", "task", "date", "score", "reason", "outgrown_at"),
    *("tokens", "cost_usd", "review"),
)


def write_report(folder: Path, out: Path) -> dict[str, Any]:
    """Returns the report's JSON. Raises Unsound."""
    papers = [Paper(path, read_bench(path)) for path in benches_under(folder)]
    places: dict[tuple[str, str], Path] = {}
    for paper in papers:
        if (
            first := places.setdefault((paper.plan.section, paper.plan.agent["name"]), paper.path)
        ) != paper.path:
            raise InputError(f"{first} and {paper.path} hold the same suite under one name. Move one away.")

    def gather(matches: TextIO, decisions: TextIO) -> dict[str, Any]:
        tasks, replies = (csv.writer(file, quoting=csv.QUOTE_NONNUMERIC) for file in (matches, decisions))
        tasks.writerow(TASK_COLUMNS)
        replies.writerow(DECISION_COLUMNS)

        def add(paper: Paper, fixture: Fixture, log: Log, grades: Sequence[Grade]) -> None:
            assert log.end is not None
            path = cell(storable((paper.path / fixture.path).relative_to(folder).as_posix()))
            plan, done, review = paper.plan, paper.done[fixture.path], log.review()
            row: list[Any] = [path, plan.section, cell(plan.agent["name"]), plan.agent["kind"]]
            row += [fixture.meeting.stage, done.mark.task, cell(log.header["date"])]
            row += [next(iter(log.end["scores"]), None), log.end["reason"], outgrown_at(log.match)]
            tasks.writerow([*row, done.tokens, done.cost, json.dumps(review) if review else None])
            replies.writerows(decision_rows(path, log, grades))

        title = storable(folder.resolve().name)
        return {"title": title} | overview([paper.read(partial(add, paper)) for paper in papers])

    return publish(out, gather, render)


def title_of(suite: Data) -> str:
    seed = f", seed {suite['seed']}" * bool(suite["seed"])
    return f"{suite['suite'].capitalize()}{', played out' * suite['play_out']}{seed}"


def tables_of(suite: Data) -> list[Laid]:
    """The leaderboard, and then the suite's own tables."""

    def standing(agent: Data) -> Data:
        each, metered = agent.get("cost_an_optimal_move_usd"), agent["kind"] != "bot"
        return {
            suite["measure"]: agent["headline"],
            "n": agent["headline"]["n"],
            "cap": agent["reply_cap"] if metered else None,
            "bank": agent["bank"] if metered else None,
            "cost a run": dollars(agent["cost_usd"]),
            "tokens": agent["tokens"] or None,
            "cost an optimal move": each and f"${each:.6f}",
            "outgrew its context": agent["outgrown"] or None,
        }

    leaderboard = Table(
        "Leaderboard", "Each small range is a 95% interval, Wilson's unless stated.", standing
    )
    return lay_out([leaderboard, *MARKINGS[suite["suite"]].tables], suite["agents"])


def render(data: Mapping[str, Any]) -> str:
    from tokenbrawl.replays.bench.charts import COLOURS, charts_of

    suites = [(suite, title_of(suite), tables_of(suite), charts_of(suite)) for suite in data["suites"]]
    return pages().get_template("bench.html").render(title=data["title"], suites=suites, colours=COLOURS)
