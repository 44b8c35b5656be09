"""Bench folders as plain data: the JSON of `bench`, and of `report` on its folder."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from tokenbrawl.replays.bank_use import BankUse, warnings_for
from tokenbrawl.replays.bench import chopsticks, fighter, quests, wager
from tokenbrawl.replays.bench.marks import Mark, Marking
from tokenbrawl.replays.bench.plan import Bench, Sitting, item_of
from tokenbrawl.replays.bench.rates import grouped
from tokenbrawl.replays.contest import contest_of
from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.outgrown import outgrown_at
from tokenbrawl.replays.records import SCRIPTS
from tokenbrawl.replays.report.files import Unsound
from tokenbrawl.replays.report.profile import Provenance
from tokenbrawl.replays.report.studies import frontier
from tokenbrawl.replays.summary import thinking_terms, total
from tokenbrawl.replays.tournament.folder import LogReader, Visit
from tokenbrawl.replays.tournament.played import digest
from tokenbrawl.replays.tournament.schedule import Fixture

MARKINGS: dict[str, Marking] = {
    "fighter": fighter.MARKING,
    "chopsticks": chopsticks.MARKING,
    "farm": quests.FARM,
    "battle": quests.BATTLE,
    "wager": wager.MARKING,
}


class _Done(NamedTuple):
    mark: Mark
    tokens: int
    cost: float | None


def reader(path: Path, plan: Bench, visit: Visit | None = None) -> LogReader[Sitting]:
    return LogReader(
        path, plan, lambda: Sitting(plan), visit is not None, visit, plan.folder(Path()).as_posix()
    )


@dataclass
class Paper:
    """One agent's finished tasks, by path."""

    path: Path
    plan: Bench
    tasks: set[str] = field(default_factory=set)
    done: dict[str, _Done] = field(default_factory=dict)
    about: dict[str, Any] = field(default_factory=dict)
    bank_use: BankUse = field(default_factory=BankUse)

    def read(self, also: Callable[[Fixture, Log, Sequence[Grade]], None] | None = None) -> "Paper":
        """Verifies every log. Raises Unsound."""
        plan, provenance, sources = self.plan, Provenance(), set[str | None]()
        verdicts, metering, served = Counter[str](), Counter[str](), set[str]()

        def visit(fixture: Fixture, log: Log, grades: Sequence[Grade]) -> None:
            (cell, task), until = plan.task(fixture), outgrown_at(log.match)
            facts = MARKINGS[plan.suite].facts(log, grades, cell, until)
            parts = [part for part, n in zip(digest(log).parts, fixture.sides, strict=True) if n == 0]
            mark = Mark(cell, task, plan.items[item_of(task)], until is not None, facts)
            self.done[fixture.path] = _Done(
                mark, sum(p.tokens for p in parts), total([p.cost for p in parts])
            )
            self.bank_use = BankUse.total([self.bank_use, *(part.bank_use for part in parts)])
            rulings = (r for step in log.match.steps for r in step.rulings if not r.bot)
            for ruling in (r for r in rulings if fixture.sides[r.side] == 0):
                verdicts[ruling.verdict] += 1
                metering[ruling.metering] += 1
                served.add(str((ruling.answer.call or {}).get("model", "")))
            sources.add(parts[0].source)
            provenance.add(log)
            if also:
                also(fixture, log, grades)

        folder = reader(self.path, plan, visit).read()
        if problems := folder.damaged + folder.changed:
            raise Unsound(problems)
        sheets = folder.event.in_order()
        self.tasks = {sheet.fixture(slot).path for sheet in sheets for slot in range(sheet.wanted())}
        keys = ("name", "kind", "provider", "model", "endpoint", "params", "overrides", "price", "bank")
        self.about = (
            {key: plan.agent.get(key) for key in keys}
            | thinking_terms(plan.agent)
            | {
                "pacing": plan.agent["pacing"],
                "thoughts": self.bank_use.thoughts,
                "reply_cap": plan.agent.get("cap"),
                "answered_as": sorted(served - {""}),
                "edited": len(sources) > 1,
                "verdicts": dict(verdicts.most_common()),
                "metering": dict(metering.most_common()),
                "in_folder": folder.costs(),
                "run": provenance.as_data(),
            }
        )
        return self

    def as_data(self, shared: set[str]) -> dict[str, Any]:
        """`headline`, `tokens` and `cost_usd` are over the shared tasks, and the rest over all its own."""
        marking, marks = MARKINGS[self.plan.suite], [done.mark for done in self.done.values()]
        ranked = [done for path, done in self.done.items() if path in shared]
        data: dict[str, Any] = self.about | {
            "status": "finished" if len(self.done) == len(self.tasks) else "unfinished",
            "tasks": len(self.tasks),
            "tasks_done": len(self.done),
            "comparable": len(ranked) == len(shared) and not any(done.mark.outgrown for done in ranked),
            "outgrown": sum(mark.outgrown for mark in marks),
            "headline": marking.headline([done.mark for done in ranked]),
            "tokens": sum(done.tokens for done in ranked),
            "cost_usd": total([done.cost for done in ranked]),
        }
        data["examples"] = {}
        for path, (mark, _, _) in self.done.items():
            for fault in filter(None, () if mark.facts is None else marking.faults(mark.facts)):
                data["examples"].setdefault(fault, (self.plan.folder(Path()) / path).as_posix())
        if self.plan.suite == "chopsticks":
            good = sum(move.optimal for done in ranked for move in done.mark.facts.moves)
            data["cost_an_optimal_move_usd"] = data["cost_usd"] / good if good and data["cost_usd"] else None
        return data | marking.figures(marks)


def _shared(papers: Sequence[Paper]) -> set[str]:
    """The leaderboard's tasks. Neither a baseline nor a run that never began narrows them for the others."""
    begun = [paper for paper in papers if paper.done] or papers
    rivals = [paper for paper in begun if paper.plan.agent["kind"] not in SCRIPTS] or begun
    return set.intersection(*(paper.tasks for paper in rivals))


def _groups(tasks: set[str]) -> set[str]:
    return {PurePosixPath(path).parent.name for path in tasks}


def _scope(papers: Sequence[Paper], shared: set[str]) -> list[str]:
    """Warnings of where the leaderboard's tasks are not an agent's own."""
    if not shared:
        return [
            "These agents were set no task in common, so each figure is over its own, and none is ranked."
        ]
    begun, groups, found = [paper for paper in papers if paper.done], _groups(shared), []
    if any(paper.tasks > shared for paper in begun):
        only = f", which are only in {', '.join(sorted(groups))}"
        only *= any(_groups(paper.tasks) > groups for paper in begun)
        found.append(
            f"The leaderboard is over the {len(shared):,} tasks that its ranked agents share{only}. "
            "The other tables use all that each one finished, so their rows may not compare."
        )
    return found + [
        f"{paper.plan.agent['name']} was set {len(paper.tasks & shared):,} of the leaderboard's "
        f"{len(shared):,} tasks, so it is not ranked. Run it with the others' options."
        for paper in begun
        if not paper.tasks >= shared
    ]


def _allowance(row: dict[str, Any]) -> tuple[int | None, ...]:
    """The same for agents whose banks are equal, whether in thoughts or in tokens, and whose caps are."""
    return row["bank_in_thoughts"], None if row["bank_in_thoughts"] else row["bank"], row["reply_cap"]


def _bank_warnings(papers: Sequence[Paper]) -> list[str]:
    """With no bank, a suite's own tables say how replies failed."""
    banked = (paper for paper in papers if paper.plan.agent["bank"] is not None)
    return [warning for paper in banked for warning in warnings_for(paper.plan.agent, paper.bank_use)]


def _warnings(rows: Sequence[dict[str, Any]]) -> list[str]:
    found = []
    if len({_allowance(row) for row in rows if row["kind"] != "bot"}) > 1:
        found.append("The agents did not all have the same bank and cap.")
    if len({name for row in rows for name in row["run"]["programs"]}) > 1:
        found.append("The logs come from several versions of Tokenbrawl, whose prompts may differ.")
    for row in rows:
        name = row["name"]
        if row["status"] != "finished":
            cure = "" if row["tasks_done"] else " If that run was a mistake, move its folder away."
            found.append(f"{name} has finished {row['tasks_done']:,} of its {row['tasks']:,} tasks.{cure}")
        if row["outgrown"]:
            found.append(
                f"The conversation outgrew {name} in {row['outgrown']:,} of its tasks. "
                f"Nothing from that point on is scored{'' if row['comparable'] else ', so it is not ranked'}."
            )
        if "wins_staying" in row and row["games"] and not row["wins_staying"]["n"]:
            found.append(
                f"{name} met no control, so always switching would look perfect. Use --limit 4 or more."
            )
        if row["edited"]:
            found.append(f"{name}'s source file was edited between its tasks.")
    return found


def section(papers: Sequence[Paper]) -> dict[str, Any]:
    """Agents on one suite, side by side."""
    plan, shared = papers[0].plan, _shared(papers)
    rows = [paper.as_data(shared or paper.tasks) for paper in papers]
    ranked = [r for r in rows if shared and r["comparable"] and r["headline"]["n"]]
    for row in rows:
        ahead = (other["headline"]["value"] > row["headline"]["value"] for other in ranked)
        row["rank"] = 1 + sum(ahead) if any(row is other for other in ranked) else None
    rows.sort(key=lambda row: (row["rank"] is None, -(row["headline"]["value"] or 0), row["name"]))
    paid = {row["name"]: (row["cost_usd"], row["headline"]["value"]) for row in ranked if row["cost_usd"]}
    return {
        "suite": plan.suite,
        "section": plan.section,
        "seed": plan.seed,
        "play_out": plan.play_out,
        "measure": MARKINGS[plan.suite].measure,
        "shared_tasks": len(shared),
        "agents": rows,
        "frontier": [
            name for best in frontier(paid.values()) for name, point in paid.items() if point == best
        ],
        "contest": contest_of([paper.plan.agent for paper in papers]),
        "warnings": _scope(papers, shared) + _warnings(rows) + _bank_warnings(papers),
    }


def overview(papers: Sequence[Paper]) -> dict[str, Any]:
    order = list(MARKINGS)
    groups = sorted(grouped(papers, lambda p: (order.index(p.plan.suite), p.plan.section)).items())
    suites = [section(group) for _, group in groups]
    finished = all(row["status"] == "finished" for suite in suites for row in suite["agents"])
    return {"status": "finished" if finished else "unfinished", "suites": suites}
