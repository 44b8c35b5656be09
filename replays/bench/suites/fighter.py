"""The fighter's suite of fixed positions: its tasks and its figures."""

from collections import Counter
from collections.abc import Sequence
from statistics import stdev
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenbrawl.replays.bench.plan import Cell, Item, item_of
from tokenbrawl.replays.bench.rates import Rate, envelope, grouped, mean, rate
from tokenbrawl.replays.bench.suite import Picture, Suite, TaskResult, alike
from tokenbrawl.replays.bench.tables import Data, Points, Share, Table, envelope_table
from tokenbrawl.replays.bench.tasks import (
    FRAMINGS,
    SAMPLES,
    BenchOptions,
    Tasks,
    picked_names,
    repeats_of,
)
from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.sim.fighter import suite as fighter
from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.fighter.mechanics import State
from tokenbrawl.sim.fighter.suite import KINDS
from tokenbrawl.sim.games import load_game

FEWEST_SAMPLES = 4


CAPS = (8, 64, 512, 2048)


def add_tasks(options: BenchOptions, tasks: Tasks) -> None:
    caps, framings = sorted(set(options.cap or CAPS)), picked_names("framing", options.framing, FRAMINGS)
    rules, samples = dict(load_game("fighter").rules), SAMPLES if options.samples is None else options.samples

    def names(spots: Sequence[fighter.Spot]) -> list[str]:
        return [
            tasks.add(name, Item(opening=list(opening), moves=list(map(list, moves)), kind=kind))
            for name, _, opening, moves in spots[: options.limit]
            for kind in [name.rpartition("-")[0].replace("-", " ")]
        ]

    def add(part: str, framing: str, cap: int, chosen: list[str]) -> None:
        labels = {"part": part, "framing": framing}
        tasks.cells[f"{part}.{framing}.{cap}"] = Cell(
            labels=labels, rules=rules, prompt=framing, tasks=chosen, opponent="solver", cap=cap, stop=1
        )

    # One thing varies at a time: every cap in the first wording, and every wording at the highest cap.
    for framing in framings:
        for cap in caps if framing == framings[0] else caps[-1:]:
            add("positions", framing, cap, names(fighter.suite()))
    if samples:
        mixed = names([spot for spot in fighter.suite() if spot.mixed])
        add("mixes", framings[0], caps[-1], [task for name in mixed for task in repeats_of(name, samples)])


class Facts(NamedTuple):
    grade: Grade
    game: Fighter
    state: State


def facts(log: Log, grades: Sequence[Grade], cell: Cell, until: int | None) -> Facts:
    game, grade = log.match.game, grades[0]
    assert isinstance(game, Fighter)
    wordless = grade.ruling._replace(answer=grade.ruling.answer._replace(text="", reasoning=""))
    return Facts(grade._replace(ruling=wordless), game, log.match.steps[-1].state)


def _accuracy(marks: Sequence[TaskResult]) -> Rate:
    """Each position counts once, however many wordings it was asked in."""
    positions = grouped(marks, lambda mark: mark.task).values()
    return rate(sum(mark.facts.grade.accuracy for mark in same) / len(same) for same in positions)


def _by_cap(marks: Sequence[TaskResult], part: str) -> list[tuple[int, list[TaskResult]]]:
    own = (mark for mark in marks if mark.cell.labels["part"] == part)
    return sorted(grouped(own, lambda mark: mark.cell.cap or 0).items())


def _at_top(marks: Sequence[TaskResult], part: str = "positions") -> list[TaskResult]:
    """At the highest cap. A small sample at a higher one does not displace a fuller run."""
    groups = (group for _, group in reversed(_by_cap(marks, part)))
    return max(groups, key=lambda group: len({mark.task for mark in group}), default=[])


def headline(marks: Sequence[TaskResult]) -> Rate:
    return _accuracy(_at_top(marks))


def _losses(game: Fighter, state: State, actions: Sequence[str]) -> NDArray[np.float64]:
    """The win chance given away by each action (rows) against each of the opponent's."""
    solver, answers = game.solver(), game.legal(state, 1)
    value = solver.value(state)
    return np.array([[value - solver.value(game.step(state, (a, b))) for b in answers] for a in actions])


def _exploited(losses: NDArray[np.float64]) -> float:
    """Each sample meets the best answer to all the others.

    The best answer to the samples that it is scored on would find a flaw in any mix, from noise alone.
    """
    others = losses.sum(axis=0) - losses
    chosen = others >= others.max(axis=1, keepdims=True) - 1e-9
    return float(((losses * chosen).sum(axis=1) / chosen.sum(axis=1)).mean())


def _exploitability(marks: Sequence[TaskResult]) -> dict[str, Any]:
    own, likeliest, samples = [], [], 0
    for same in grouped(marks, lambda mark: item_of(mark.task)).values():
        grade, game, state = same[0].facts
        # A failed reply is no choice, and so no part of a mix.
        actions = [m.facts.grade.ruling.action for m in same if m.facts.grade.ruling.verdict == "ok"]
        if len(actions) >= FEWEST_SAMPLES:
            own.append(_exploited(_losses(game, state, actions)))
            likeliest.append(float(_losses(game, state, [next(iter(grade.mix))]).max()))
            samples += len(actions)
    return {
        "value": mean(own),
        "error": round(stdev(own) / len(own) ** 0.5, 6) if own[1:] else None,
        "likeliest": mean(likeliest),
        "positions": len(own),
        "samples": samples,
        "asked": len(marks),
    }


def figures(marks: Sequence[TaskResult]) -> dict[str, Any]:
    top = _at_top(marks)
    kinds, framings = grouped(top, lambda m: m.item.kind), grouped(top, lambda m: m.cell.labels["framing"])
    constants: Counter[str] = Counter()
    for grade in (mark.facts.grade for mark in top):
        regrets = zip(grade.assessment.legal, grade.assessment.regrets, strict=True)
        constants.update({action: (1 - regret / grade.worst) / len(top) for action, regret in regrets})
    # Caps compare under one wording: the one that was run at most of them.
    wordings = grouped(marks, lambda mark: mark.cell.labels["framing"]).values()
    caps = max((_by_cap(group, "positions") for group in wordings), key=len, default=[])
    constant = max(constants, key=constants.__getitem__, default=None)
    return {
        "accuracy": headline(marks),
        "cap": top[0].cell.cap if top else None,
        "random": mean(mark.facts.grade.random_accuracy for mark in top),
        "constant": round(constants[constant], 6) if constant else None,
        "constant_action": constant,
        "kinds": {kind: _accuracy(kinds[kind]) for kind in KINDS if kind in kinds},
        "caps": [
            {
                "cap": cap,
                "accuracy": _accuracy(group),
                "answered": mean(mark.facts.grade.ruling.verdict == "ok" for mark in group),
                "tokens": mean(mark.facts.grade.ruling.tokens for mark in group),
            }
            for cap, group in alike(dict(caps)).items()
        ],
        "envelope": envelope({framing: _accuracy(group) for framing, group in alike(framings).items()}),
        "exploitability": _exploitability(_at_top(marks, "mixes")),
    }


def _fault(grade: Grade) -> str | None:
    return grade.ruling.verdict if grade.ruling.verdict != "ok" else "blunder" * (grade.label == "blunder")


def _baselines(agent: Data) -> Data:
    constant = f"always {agent['constant_action']}"
    return {
        "the agent": agent["accuracy"],
        "random": Share(agent["random"]),
        constant: Share(agent["constant"]),
    }


def _caps(agent: Data) -> list[Data]:
    return [
        {"cap": row["cap"], "accuracy": row["accuracy"], "legal replies": Share(row["answered"])}
        | {"tokens a reply": row["tokens"] or None}
        for row in agent["caps"]
    ]


def _mixes(agent: Data) -> Data:
    found = agent["exploitability"]
    row = {
        "points lost": Points(found["value"]),
        "standard error": found["error"] and f"{100 * found['error']:.1f}",
    }
    row |= {"an agent that never mixes": Points(found["likeliest"]), "positions": found["positions"]}
    return row | {"legal samples": f"{found['samples']:,} of {found['asked']:,}"} if found["asked"] else {}


def _charts(agents: Sequence[Data]) -> list[Picture]:
    from tokenbrawl.replays.bench import charts

    return charts.accuracy_by_cap(agents)


SUITE = Suite(
    "fighter",
    ("framing", "samples"),
    add_tasks,
    "accuracy",
    facts,
    headline,
    figures,
    [
        Table(
            "Accuracy by kind",
            "At the highest cap. 100% is the best action, and 0 the worst.",
            lambda a: a["kinds"],
        ),
        Table(
            "Against mindless play",
            "A random action, and the best constant one, in the same positions.",
            _baselines,
        ),
        Table(
            "Accuracy by token cap",
            "Under one wording, on the positions that were asked at every cap. 8 or less is Reflex Mode.",
            _caps,
        ),
        envelope_table("accuracy at the highest cap"),
        Table(
            "Exploitability",
            "Points of win chance lost in one decision to an opponent who has seen the agent's other answers "
            "to the position. The optimal mix loses none, and noise can put it below 0.",
            _mixes,
        ),
    ],
    lambda facts: [_fault(facts.grade)],
    charts=_charts,
    single_positions=True,
)
