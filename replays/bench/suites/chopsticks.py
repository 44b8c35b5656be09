"""The figures of the Chopsticks suite. docs/chopsticks.md defines each."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import Any, NamedTuple

from tokenbrawl.replays.bench.plan import Cell, Item
from tokenbrawl.replays.bench.rates import Rate, clustered, grouped, mean, rate
from tokenbrawl.replays.bench.suite import Picture, Suite, TaskResult, alike
from tokenbrawl.replays.bench.tables import Data, Points, Share, Table
from tokenbrawl.replays.bench.tasks import (
    BANK_OPTIONS,
    SAMPLES,
    BenchOptions,
    Tasks,
    picked_names,
    repeats_of,
    split_names,
)
from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.sim.chopsticks import suite as chopsticks
from tokenbrawl.sim.chopsticks import table
from tokenbrawl.sim.chopsticks.game import State
from tokenbrawl.sim.chopsticks.moves import (
    POSITIONS,
    START,
    Position,
    in_play,
    moves,
    parsed,
    slip,
    splits,
    written,
)
from tokenbrawl.sim.chopsticks.reading import is_asked_json
from tokenbrawl.sim.dice import Dice
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.grammar.base import Grammar
from tokenbrawl.sim.ruling import Ruling

STRUCTURED, LOOSE = ("strict-tag", "no-examples", "json"), ("natural-language", "minimal")
FAMILIES = STRUCTURED + LOOSE
ERRORS = ("parse", "wrong side", "both sides", "unreachable", "out of tokens")
WHOLE_GAMES = ("bench-a", "benchx-a", "benchx-b")
SURVIVAL = 30


MODES = ("bench-a", "benchx-a", "benchx-b", "bench-a-o", "benchx-o", "bench-c")
ROUNDS, GAMES_IN_A_ROW = 3, 20
FORMS = {"json": "json", "natural-language": "free", "minimal": "free"}
"""The form of answer that a family of prompts asks for, where it is not a tag."""


def add_tasks(options: BenchOptions, tasks: Tasks) -> None:
    suite, dice = chopsticks.suite()[: options.limit], Dice("benchx-a", options.seed)

    def series(name: str, starts: Sequence[Position]) -> list[str]:
        return [tasks.add(name, Item(opening=[fingers for start in starts for fingers in start]))]

    def of(mode: str) -> list[str]:
        if mode == "benchx-a":
            starts = dice.shuffled(list(filter(in_play, POSITIONS)))[:GAMES_IN_A_ROW][: options.limit]
            return series(f"{len(starts)}-games", starts)
        if mode == "bench-c":
            rounds = options.rounds or ROUNDS
            return series(f"{len(suite)}-positions-{rounds}-rounds", suite * rounds)
        if mode == "bench-a-o":
            if options.samples == 0:
                raise InputError("bench-a-o needs --samples of 1 or more.")
            return repeats_of(series(written(START), [START])[0], options.samples or SAMPLES)[: options.limit]
        return [name for start in suite for name in series(written(start), [start])]

    given = ["benchx-b" if word == "benchx" else word for word in split_names(options.mode)]
    for word in {"bench-b", "bench-lite"}.intersection(given):
        raise InputError(f"Chop-Bench names {word} but does not define it, so it is not offered here.")
    modes = picked_names("mode", given, MODES, ("bench-a", "benchx-o"))
    for flag, value, mode in (
        ("rounds", options.rounds, "bench-c"),
        ("samples", options.samples, "bench-a-o"),
    ):
        if value is not None and mode not in modes:
            raise InputError(f"In Chopsticks, --{flag} is only for --mode {mode}.")
    for mode in modes:
        names, single = of(mode), mode in ("bench-a-o", "benchx-o", "bench-c")
        for family in picked_names("family", options.family, FAMILIES):
            tasks.cells[f"{mode}.{family}"] = Cell(
                labels={"mode": mode, "family": family},
                rules={"name": family, "answer": FORMS.get(family, "tag"), "single": single},
                prompt=family,
                tasks=names,
                opponent=None if single else "itself" if mode == "benchx-b" else "solver",
                conversation=not mode.endswith("-o"),
            )


class Move(NamedTuple):
    game: int
    """Its place in its log's series."""
    position: Position
    optimal: bool
    best: bool
    error: str | None
    json: bool | None
    """Whether it is the object that was asked for, where one was."""


class Facts(NamedTuple):
    moves: list[Move]
    scores: list[tuple[float, float]]
    """For each game that ended: side 0's score, and what best play would have got."""
    ended: int


def _error(position: Position, ruling: Ruling) -> str | None:
    if ruling.verdict == "illegal" and ruling.named:
        return slip(position, parsed(ruling.named))
    return {"ok": None, "truncated": "out of tokens", "overdrawn": "out of tokens"}.get(
        ruling.verdict, "parse"
    )


def _asked_part(grammar: Grammar, ruling: Ruling) -> str:
    """The reply less its thinking, and less the `THINK` line that an instinct is told to add."""
    text = grammar.drop_thinking(ruling.answer.text)
    return grammar.drop_directives(text) if ruling.phase == "instinct" else text


def facts(log: Log, grades: Sequence[Grade], cell: Cell, until: int | None) -> Facts:
    match, found = log.match, []
    for state, _, (ruling,) in match.steps[:until]:
        if (ruling.side == 0 or cell.opponent == "itself") and not ruling.bot:
            position, error = state.position, _error(state.position, ruling)
            played = None if error else parsed(ruling.action)
            asked = cell.rules["answer"] == "json" and not ruling.reflex
            json = is_asked_json(_asked_part(match.grammar, ruling)) if asked else None
            optimal, best = played in table.optimal(position), played in table.best(position)
            found.append(Move(len(state.ended), position, optimal, best, error, json))
    last: State = match.state if until in (None, len(match.steps)) else match.steps[until or 0].state
    first = match.game.start(match.opening)
    scores = [
        (halves / 2, table.SCORES[table.table()[start].outcome])
        for (halves, _), start in zip(last.ended, (first.position, *first.to_come), strict=False)
        if halves is not None and cell.opponent == "solver"
    ]
    return Facts(found, scores, len(last.ended))


def _moves(marks: Sequence[TaskResult]) -> list[Move]:
    return [move for mark in marks for move in mark.facts.moves]


def _games(marks: Sequence[TaskResult]) -> list[list[Move]]:
    return [game for mark in marks for game in grouped(mark.facts.moves, attrgetter("game")).values()]


def _by(marks: Sequence[TaskResult], label: str) -> dict[str, list[TaskResult]]:
    return grouped(marks, lambda mark: mark.cell.labels[label])


def optimal(marks: Sequence[TaskResult]) -> Rate:
    return rate(move.optimal for move in _moves(marks))


def _where_it_matters(marks: Sequence[TaskResult]) -> Rate:
    return clustered([float(m.optimal) for m in game if table.matters(m.position)] for game in _games(marks))


def _chance(played: Sequence[Move]) -> float | None:
    """What a random legal move would score in the same positions."""
    return mean(len(table.optimal(move.position)) / len(moves(move.position)) for move in played)


def _rates(marks: Sequence[TaskResult]) -> dict[str, Any]:
    played = _moves(marks)
    return {
        "optimal": optimal(marks),
        "optimal_random": _chance(played),
        "matters": _where_it_matters(marks),
        "matters_random": _chance([move for move in played if table.matters(move.position)]),
        "best": rate(move.best for move in played),
        "legal": rate(move.error is None for move in played),
        "optimal_when_legal": rate(move.optimal for move in played if move.error is None),
    }


def _contrast(
    marks: Sequence[TaskResult], label: str, levels: Sequence[str], formula: Callable[[list[float]], float]
) -> float | None:
    """A formula of the optimal rates at some levels of one label, wherever the other label has them all."""
    other = _by(marks, "mode" if label == "family" else "family")
    tasks = [{level: _by(group, label).get(level, []) for level in levels} for group in other.values()]
    if label == "family":
        tasks = list(map(alike, tasks))
    whole = [group for group in tasks if all(map(_moves, group.values()))]
    if not whole:
        return None
    pooled = (optimal([mark for group in whole for mark in group[level]])["value"] for level in levels)
    return round(formula(list(pooled)), 6)


def _survival(marks: Sequence[TaskResult]) -> dict[str, Any]:
    """A game that ends without a slip stays in the count. One cut off by the context is left out."""
    games = [game for mark in marks for game in _games([mark]) if game[0].game < mark.facts.ended]
    slips = Counter(next((n for n, move in enumerate(game) if not move.optimal), None) for game in games)
    fallen = accumulate(slips[n] for n in range(SURVIVAL if games else 0))
    return {"games": len(games), "share": [round(1 - count / len(games), 6) for count in fallen]}


def _rounds(marks: Sequence[TaskResult]) -> list[Rate]:
    """A position's round is how often it has been asked before."""
    rounds: dict[int, list[bool]] = {}
    for mark in marks:
        asked: Counter[Position] = Counter()
        for move in mark.facts.moves:
            rounds.setdefault(asked[move.position], []).append(move.optimal)
            asked[move.position] += 1
    return list(map(rate, rounds.values()))


def figures(marks: Sequence[TaskResult]) -> dict[str, Any]:
    played, modes, families = _moves(marks), _by(marks, "mode"), _by(marks, "family")
    errors, scores = Counter(move.error for move in played), [s for mark in marks for s in mark.facts.scores]
    present = [family for family in FAMILIES if family in families]
    spread = _contrast(marks, "family", present, lambda r: max(r) - min(r)) if present[1:] else None
    return _rates(marks) | {
        "optimal_moves": sum(move.optimal for move in played),
        "legal_with_split": rate(move.error is None for move in played if splits(move.position)),
        "json_compliance": rate(move.json for move in played if move.json is not None),
        "errors": {kind: errors[kind] for kind in ERRORS},
        "score": mean(score for score, _ in scores),
        "score_at_best": mean(most for _, most in scores),
        "structure_gain": _contrast(marks, "family", FAMILIES, lambda r: sum(r[:3]) / 3 - sum(r[3:]) / 2),
        "example_gain": _contrast(marks, "family", FAMILIES[:2], lambda r: r[0] - r[1]),
        "family_range": spread,
        "context_shift": _contrast(marks, "mode", ("benchx-a", "bench-a"), lambda r: r[0] - r[1]),
        "modes": {
            mode: {family: _rates(cell) for family, cell in _by(group, "family").items()}
            for mode, group in modes.items()
        },
        "survival": {mode: _survival(group) for mode, group in modes.items() if mode in WHOLE_GAMES},
        "rounds": _rounds(modes.get("bench-c", ())),
    }


def _family_by_mode(key: str) -> Callable[[Data], list[Data]]:
    return lambda agent: [
        {"mode": mode} | {family: cells[family][key] for family in FAMILIES if family in cells}
        for mode, cells in agent["modes"].items()
    ]


def _charts(agents: Sequence[Data]) -> list[Picture]:
    from tokenbrawl.replays.bench import charts

    return [picture for mode in WHOLE_GAMES for picture in charts.survival(agents, mode)]


def _cost_figures(results: Sequence[TaskResult], cost: float | None) -> dict[str, Any]:
    optimal_moves = sum(move.optimal for move in _moves(results))
    return {"cost_an_optimal_move_usd": cost / optimal_moves if optimal_moves and cost else None}


SUITE = Suite(
    "chopsticks",
    ("mode", "family", "samples", "rounds", *BANK_OPTIONS),
    add_tasks,
    "optimal rate",
    facts,
    optimal,
    figures,
    [
        Table(
            "Moves",
            "Any legal move in a lost position is optimal, so see the positions where the choice matters. "
            "That interval is clustered by game. Random play is a legal move in the same positions.",
            lambda a: {
                "legal": a["legal"],
                "optimal when legal": a["optimal_when_legal"],
                "fastest win, slowest loss": a["best"],
                "optimal where it matters": a["matters"],
                "random play where it matters": Share(a["matters_random"]),
                "random play in all turns": Share(a["optimal_random"]),
            },
        ),
        Table("Family by mode", "The optimal rate over all turns.", _family_by_mode("optimal")),
        Table(
            "Prompt and context",
            "Differences of optimal rates, in percentage points. They have no intervals: see those above.",
            lambda a: {
                key.replace("_", " "): Points(a[key])
                for key in ("structure_gain", "example_gain", "family_range", "context_shift")
            },
        ),
        Table(
            "Errors by kind",
            "Each forfeits its game.",
            lambda a: (
                a["errors"]
                | {"legal with a split open": a["legal_with_split"], "JSON compliance": a["json_compliance"]}
            ),
        ),
        Table(
            "Score against the solver",
            "A win is 1 and a draw 0.5. The best possible is for the same starts.",
            lambda a: {"score": a["score"], "best possible": a["score_at_best"]},
        ),
        Table(
            "Asked again",
            "The optimal rate in each round of bench-c's one conversation.",
            lambda a: {f"round {n}": found for n, found in enumerate(a["rounds"], 1)},
        ),
    ],
    lambda facts: (move.error or (None if move.optimal else "not optimal") for move in facts.moves),
    charts=_charts,
    cost_figures=_cost_figures,
    note="After Chop-Bench, by Guy Gendell. The positions and prompts are Tokenbrawl's own, "
    "so these scores are not comparable with its table.",
)
