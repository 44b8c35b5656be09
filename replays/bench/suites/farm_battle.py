"""The figures of the Farm and Battle suites. docs/farm-and-battle.md defines each."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tokenbrawl.replays.bench.plan import Cell, Item
from tokenbrawl.replays.bench.rates import Rate, envelope, grouped, mean, rate
from tokenbrawl.replays.bench.suite import Suite, TaskResult, alike
from tokenbrawl.replays.bench.tables import Data, Share, Table, envelope_table
from tokenbrawl.replays.bench.tasks import (
    BANK_OPTIONS,
    FRAMINGS,
    BenchOptions,
    Tasks,
    picked_names,
)
from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.sim.battle import review as battle
from tokenbrawl.sim.farm import review as farm
from tokenbrawl.sim.games import make_game
from tokenbrawl.sim.solo import SCENARIOS, SoloGame

Measure = Callable[[Sequence[TaskResult]], Rate]


def add_tasks(name: str, options: BenchOptions, tasks: Tasks) -> None:
    game = make_game(name, {"name": "standard", "play_out": bool(options.play_out)})
    assert isinstance(game, SoloGame)
    lap = options.seed * SCENARIOS * len(game.variants)  # The same scenarios, with other luck for bots.
    for variant in picked_names("variant", options.variant, game.variants):
        seeds = range(game.variants.index(variant), SCENARIOS * len(game.variants), len(game.variants))
        items = (
            (seed, Item(opening=list(game.opening(seed)), kind=variant, seed=seed + lap))
            for seed in seeds[: options.limit]
        )
        names = [tasks.add(f"seed{seed}", item) for seed, item in items]
        for framing in picked_names("framing", options.framing, FRAMINGS):
            tasks.cells[f"{variant}.{framing}"] = Cell(
                labels={"framing": framing},
                rules=dict(game.rules),
                prompt=framing,
                tasks=names,
                conversation=True,
            )


def facts(log: Log, grades: Sequence[Grade], cell: Cell, until: int | None) -> Data | None:
    """A game that outgrew the model has no result."""
    if until is not None:
        return None
    turns = {"turns": len(log.match.steps), "wasted": sum(grade.ruling.verdict != "ok" for grade in grades)}
    return log.review() | turns | {"won": log.match.result is not None and log.match.result.scores == (1,)}


def _scored(marks: Sequence[TaskResult]) -> list[TaskResult]:
    return [mark for mark in marks if mark.facts is not None]


def wins(marks: Sequence[TaskResult], counts: Callable[[Data], bool] = lambda game: True) -> Rate:
    """Each scenario counts once, however many wordings it was played in."""
    scenarios = grouped(_scored(marks), lambda mark: mark.task).values()
    return rate(sum(m.facts["won"] and counts(m.facts) for m in same) / len(same) for same in scenarios)


def planned_wins(marks: Sequence[TaskResult]) -> Rate:
    return wins(marks, lambda game: game["best_opening"])


def _figures(marks: Sequence[TaskResult], failures: Sequence[str], headline: Measure) -> dict[str, Any]:
    games = [mark.facts for mark in _scored(marks)]
    classes = Counter(game["failure"] for game in games)
    variants, framings = (
        grouped(marks, lambda m: m.item.kind),
        grouped(marks, lambda m: m.cell.labels["framing"]),
    )
    return {
        "wins": wins(marks),
        "games": len(games),
        "variants": {variant: wins(group) for variant, group in variants.items()},
        "failures": {failure: classes[failure] for failure in failures},
        "envelope": envelope({framing: headline(group) for framing, group in alike(framings).items()}),
    } | {key: sum(game[key] for game in games) for key in ("turns", "wasted", "turns_saved")}


def _farm(marks: Sequence[TaskResult]) -> dict[str, Any]:
    controls = grouped(_scored(marks), lambda mark: mark.facts["control"])
    return _figures(marks, farm.FAILURES, planned_wins) | {
        "wins_switching": wins(controls.get(False, ())),
        "wins_staying": wins(controls.get(True, ())),
        "planned_wins": planned_wins(marks),
    }


def _battle(marks: Sequence[TaskResult]) -> dict[str, Any]:
    games = [mark.facts for mark in _scored(marks)]
    changed = grouped((mark for mark in _scored(marks) if mark.facts["met_change"]), lambda mark: mark.task)
    turns = [[mark.facts["adapted_in"] for mark in same] for same in changed.values()]
    return _figures(marks, battle.FAILURES, wins) | {
        "relearning_a_game": mean(game["relearning"] for game in games),
        "adapted": rate(1 - same.count(None) / len(same) for same in turns),
        "turns_to_adapt": mean(count for same in turns for count in same),
    }


def _turns(agent: Data) -> Data:
    played, saved = agent["turns"], agent["turns_saved"]
    row = {"games": agent["games"], "turns played": played, "unreadable": agent["wasted"]}
    return row | {"turns saved": saved, "share saved": Share(saved / (played + saved) if played else None)}


def _warnings(agent: Data) -> list[str]:
    if "wins_staying" in agent and agent["games"] and not agent["wins_staying"]["n"]:
        return [
            f"{agent['name']} met no control, so always switching would look perfect. Use --limit 4 or more."
        ]
    return []


def _suite(
    game: str,
    measure: str,
    headline: Measure,
    figures: Callable[[Sequence[TaskResult]], dict[str, Any]],
    own: Table,
) -> Suite:
    tables = [
        Table(
            "Wins by variant",
            "Each scenario counts once, over its wordings.",
            lambda a: a["variants"] | {"all": a["wins"]},
        ),
        own,
        Table("Failures by class", "Games lost, each put down to one cause.", lambda a: a["failures"]),
        envelope_table(measure),
        Table("Turns", "Those saved by early stopping are counted as if the solver had played on.", _turns),
    ]
    options, add = ("variant", "framing", "play_out", *BANK_OPTIONS), partial(add_tasks, game)
    return Suite(
        game,
        options,
        add,
        measure,
        facts,
        headline,
        figures,
        tables,
        lambda game: [game["failure"]],
        warnings=_warnings,
    )


FARM = _suite(
    "farm",
    "planned win rate",
    planned_wins,
    _farm,
    Table(
        "Switching and staying",
        "A wrong opening can suit the change by luck, and an early win takes only one right move. "
        "So a planned win, which the leaderboard counts, is one after the best opening.",
        lambda a: {
            "wins where a switch is needed": a["wins_switching"],
            "wins in the controls": a["wins_staying"],
            "planned wins": a["planned_wins"],
        },
    ),
)
BATTLE = _suite(
    "battle",
    "win rate",
    wins,
    _battle,
    Table(
        "Learning",
        "To adapt is to land two strong hits in a row after the change. The turns are for games that did.",
        lambda a: {
            "relearning turns per game": a["relearning_a_game"],
            "adapted": a["adapted"],
            "turns to adapt": a["turns_to_adapt"],
        },
    ),
)
