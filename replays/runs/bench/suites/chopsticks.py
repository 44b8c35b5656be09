"""The Chopsticks suite: its tasks and its figures. docs/reference/chopsticks.md defines the figures.

A mode is a way of presenting positions, such as whole games or single moves. A family is one of the five
styles of prompt.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import Any, NamedTuple

from tokenbrawl.replays.analysis.grades import Grade
from tokenbrawl.replays.grouping import grouped
from tokenbrawl.replays.log.reader import Log
from tokenbrawl.replays.runs.bench.plan import Cell, Item
from tokenbrawl.replays.runs.bench.suite import Suite, TaskResult, on_shared_tasks
from tokenbrawl.replays.runs.bench.tables import Data, Table, points, share
from tokenbrawl.replays.runs.bench.tasks import (
    BANK_OPTIONS,
    SAMPLES,
    BenchOptions,
    Tasks,
    picked_names,
    repeats_of,
    split_names,
)
from tokenbrawl.replays.stats.rates import Rate, clustered, mean, rate
from tokenbrawl.sim.core.dice import Dice
from tokenbrawl.sim.core.ruling import Ruling
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.games.chopsticks import suite as chopsticks
from tokenbrawl.sim.games.chopsticks import table
from tokenbrawl.sim.games.chopsticks.game import State
from tokenbrawl.sim.games.chopsticks.moves import (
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
from tokenbrawl.sim.games.chopsticks.reading import is_asked_json
from tokenbrawl.sim.grammar.base import Grammar

STRUCTURED, LOOSE = ("strict-tag", "no-examples", "json"), ("natural-language", "minimal")
FAMILIES = STRUCTURED + LOOSE
ERRORS = ("parse", "wrong side", "both sides", "unreachable", "out of tokens")
WHOLE_GAMES = ("bench-a", "benchx-a", "benchx-b")
"""The modes in which games are played to their end, and not for one move."""
SURVIVAL_MOVES = 30
"""How many of the agent's moves in each game `_survival` reports on."""
MODES = ("bench-a", "benchx-a", "benchx-b", "bench-a-o", "benchx-o", "bench-c")
ROUNDS, GAMES_IN_A_ROW = 3, 20
FORMS = {"json": "json", "natural-language": "free", "minimal": "free"}
"""The form of answer that each family of prompts asks for. Families not listed ask for a `<move>` tag."""


def add_tasks(options: BenchOptions, tasks: Tasks) -> None:
    """Add a cell (a group of tasks) for each combination of a chosen mode and a chosen prompt family."""
    suite, dice = chopsticks.suite()[: options.limit], Dice("benchx-a", options.seed)

    def series(name: str, starts: Sequence[Position]) -> list[str]:
        """Add one item that plays from each of `starts` in turn, and return its name in a list."""
        return [tasks.add(name, Item(opening=[fingers for start in starts for fingers in start]))]

    def tasks_of(mode: str) -> list[str]:
        """Add a mode's items, and return the names of its tasks."""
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
        names, single = tasks_of(mode), mode in ("bench-a-o", "benchx-o", "bench-c")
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
    """One move by the agent, as the solver judges it."""

    game: int
    """The number of the move's game, from 0, since one log may hold a series of games."""
    position: Position
    optimal: bool
    """Whether the move kept the position's outcome (win, draw or loss) under best play."""
    best: bool
    """Whether the move was optimal and also the fastest win or the slowest loss."""
    error: str | None
    """One of `ERRORS`, or None if the move was legal."""
    json: bool | None
    """Whether the reply was exactly the JSON object that was asked for. None if JSON was not asked for."""


class Facts(NamedTuple):
    """What scoring needs from one task's log."""

    moves: list[Move]
    scores: list[tuple[float, float]]
    """For each finished game against the solver: the agent's score, and the score of best play."""
    ended: int
    """The number of games that finished while the conversation still fitted in the model's context."""


def _error(position: Position, ruling: Ruling) -> str | None:
    """Return which of `ERRORS` a reply made, or None if it gave a legal move."""
    if ruling.verdict == "illegal" and ruling.named:
        return slip(position, parsed(ruling.named))
    return {"ok": None, "truncated": "out of tokens", "overdrawn": "out of tokens"}.get(
        ruling.verdict, "parse"
    )


def _asked_part(grammar: Grammar, ruling: Ruling) -> str:
    """Return the part of a reply that should be in the form that the prompt asked for.

    The model's thinking is removed. From an instinct (the first reply under the pacing `ask`), so are lines
    such as `THINK: no`, since the prompt requires that line too.
    """
    text = grammar.drop_thinking(ruling.answer.text)
    return grammar.drop_directives(text) if ruling.phase == "instinct" else text


def facts(log: Log, grades: Sequence[Grade], cell: Cell, overflow_at: int | None) -> Facts:
    """Judge each of the agent's moves in a log, up to the decision point `overflow_at` if there is one."""
    match, found = log.match, []
    for state, _, (ruling,) in match.steps[:overflow_at]:
        if (ruling.side == 0 or cell.opponent == "itself") and not ruling.bot:
            position, error = state.position, _error(state.position, ruling)
            move = None if error else parsed(ruling.action)
            asked = cell.rules["answer"] == "json" and not ruling.reflex
            json = is_asked_json(_asked_part(match.grammar, ruling)) if asked else None
            optimal, best = move in table.optimal(position), move in table.best(position)
            found.append(Move(len(state.ended), position, optimal, best, error, json))
    last: State = (
        match.state if overflow_at in (None, len(match.steps)) else match.steps[overflow_at or 0].state
    )
    first = match.game.start(match.opening)
    scores = [
        (halves / 2, table.SCORES[table.table()[start].outcome])
        for (halves, _), start in zip(last.ended, (first.position, *first.to_come), strict=False)
        if halves is not None and cell.opponent == "solver"
    ]
    return Facts(found, scores, len(last.ended))


def _moves(results: Sequence[TaskResult]) -> list[Move]:
    return [move for result in results for move in result.facts.moves]


def _games(results: Sequence[TaskResult]) -> list[list[Move]]:
    """Return the agent's moves, with a list for each game."""
    return [game for result in results for game in grouped(result.facts.moves, attrgetter("game")).values()]


def _by(results: Sequence[TaskResult], label: str) -> dict[str, list[TaskResult]]:
    """Group results by one of their cell's labels: "mode" or "family"."""
    return grouped(results, lambda result: result.cell.labels[label])


def optimal(results: Sequence[TaskResult]) -> Rate:
    """Return the share of the agent's moves that were optimal."""
    return rate(move.optimal for move in _moves(results))


def _where_it_matters(results: Sequence[TaskResult]) -> Rate:
    """Return the share of moves that were optimal, in the positions where some legal move is not.

    The interval allows for correlation between the moves of one game.
    """
    return clustered(
        [float(m.optimal) for m in game if table.matters(m.position)] for game in _games(results)
    )


def _random_optimal_rate(own_moves: Sequence[Move]) -> float | None:
    """Return the share of random legal moves that would be optimal, in the positions of `own_moves`."""
    return mean(len(table.optimal(move.position)) / len(moves(move.position)) for move in own_moves)


def _rates(results: Sequence[TaskResult]) -> dict[str, Any]:
    """Return the rates of legal, optimal and best moves, and the baselines of random play."""
    own_moves = _moves(results)
    return {
        "optimal": optimal(results),
        "optimal_random": _random_optimal_rate(own_moves),
        "matters": _where_it_matters(results),
        "matters_random": _random_optimal_rate([move for move in own_moves if table.matters(move.position)]),
        "best": rate(move.best for move in own_moves),
        "legal": rate(move.error is None for move in own_moves),
        "optimal_when_legal": rate(move.optimal for move in own_moves if move.error is None),
    }


def _contrast(
    results: Sequence[TaskResult], label: str, levels: Sequence[str], formula: Callable[[list[float]], float]
) -> float | None:
    """Compare the share of optimal moves between several prompt families, or between several modes.

    `label` is "family" or "mode", and `levels` names the ones to compare. `formula` is given their shares in
    that order, and its result is returned.

    For fairness, families are compared only in the modes in which all of them were run, and modes only in the
    families in which all of them were run. Return None if that leaves nothing to compare.
    """
    other = _by(results, "mode" if label == "family" else "family")
    tasks = [{level: _by(group, label).get(level, []) for level in levels} for group in other.values()]
    if label == "family":
        tasks = list(map(on_shared_tasks, tasks))
    whole = [group for group in tasks if all(map(_moves, group.values()))]
    if not whole:
        return None
    pooled = (optimal([result for group in whole for result in group[level]])["value"] for level in levels)
    return round(formula(list(pooled)), 6)


def _survival(results: Sequence[TaskResult]) -> dict[str, Any]:
    """Return the share of games in which the agent's first 1, 2, 3... moves were all optimal.

    A game that ends with every move optimal still counts as optimal at later moves. A game that a context
    overflow cut short is left out.
    """
    games = [game for result in results for game in _games([result]) if game[0].game < result.facts.ended]
    first_errors = Counter(
        next((n for n, move in enumerate(game) if not move.optimal), None) for game in games
    )
    failed_so_far = accumulate(first_errors[n] for n in range(SURVIVAL_MOVES if games else 0))
    return {"games": len(games), "share": [round(1 - count / len(games), 6) for count in failed_so_far]}


def _rounds(results: Sequence[TaskResult]) -> list[Rate]:
    """Return the share of optimal moves the first time each position was asked, the second, and so on."""
    rounds: dict[int, list[bool]] = {}
    for result in results:
        asked: Counter[Position] = Counter()
        for move in result.facts.moves:
            rounds.setdefault(asked[move.position], []).append(move.optimal)
            asked[move.position] += 1
    return list(map(rate, rounds.values()))


def figures(results: Sequence[TaskResult]) -> dict[str, Any]:
    """Return the Chopsticks fields of one agent's JSON."""
    own_moves, modes, families = _moves(results), _by(results, "mode"), _by(results, "family")
    errors, scores = (
        Counter(move.error for move in own_moves),
        [s for result in results for s in result.facts.scores],
    )
    present = [family for family in FAMILIES if family in families]
    spread = _contrast(results, "family", present, lambda r: max(r) - min(r)) if present[1:] else None
    return _rates(results) | {
        "optimal_moves": sum(move.optimal for move in own_moves),
        "legal_with_split": rate(move.error is None for move in own_moves if splits(move.position)),
        "json_compliance": rate(move.json for move in own_moves if move.json is not None),
        "errors": {kind: errors[kind] for kind in ERRORS},
        "score": mean(score for score, _ in scores),
        "score_at_best": mean(most for _, most in scores),
        "structure_gain": _contrast(results, "family", FAMILIES, lambda r: sum(r[:3]) / 3 - sum(r[3:]) / 2),
        "example_gain": _contrast(results, "family", FAMILIES[:2], lambda r: r[0] - r[1]),
        "family_range": spread,
        "context_shift": _contrast(results, "mode", ("benchx-a", "bench-a"), lambda r: r[0] - r[1]),
        "modes": {
            mode: {family: _rates(cell) for family, cell in _by(group, "family").items()}
            for mode, group in modes.items()
        },
        "survival": {mode: _survival(group) for mode, group in modes.items() if mode in WHOLE_GAMES},
        "rounds": _rounds(modes.get("bench-c", ())),
    }


def _family_by_mode(key: str) -> Callable[[Data], list[Data]]:
    """Return a `Table.rows` function with modes as rows and prompt families as columns.

    `key` names the rate to show, which is one of those that `_rates` returns, such as "optimal".
    """
    return lambda agent: [
        {"mode": mode} | {family: cells[family][key] for family in FAMILIES if family in cells}
        for mode, cells in agent["modes"].items()
    ]


def _cost_figures(results: Sequence[TaskResult], cost: float | None) -> dict[str, Any]:
    """Return the cost per optimal move. It is None if the cost is zero or unknown, or no move was optimal."""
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
            "Any legal move in a lost position is optimal, so look at the rate where the choice matters, "
            "whose interval is clustered by game. Random play picks a legal move in the same positions.",
            lambda a: {
                "legal": a["legal"],
                "optimal when legal": a["optimal_when_legal"],
                "fastest win, slowest loss": a["best"],
                "optimal where it matters": a["matters"],
                "random play where it matters": share(a["matters_random"]),
                "random play in all turns": share(a["optimal_random"]),
            },
        ),
        Table("Family by mode", "The optimal rate over all turns.", _family_by_mode("optimal")),
        Table(
            "Prompt and context",
            "Differences of optimal rates, in percentage points. "
            "They have no intervals, so judge them by the intervals in the table above.",
            lambda a: {
                key.replace("_", " "): points(a[key])
                for key in ("structure_gain", "example_gain", "family_range", "context_shift")
            },
        ),
        Table(
            "Errors by kind",
            "Each of these errors forfeits the game.",
            lambda a: (
                a["errors"]
                | {"legal with a split open": a["legal_with_split"], "JSON compliance": a["json_compliance"]}
            ),
        ),
        Table(
            "Score against the solver",
            "A win is 1 and a draw 0.5. The best possible score is perfect play's, from the same starts.",
            lambda a: {"score": a["score"], "best possible": a["score_at_best"]},
        ),
        Table(
            "Asked again",
            "The optimal rate in each round of bench-c, which repeats its positions within one conversation.",
            lambda a: {f"round {n}": found for n, found in enumerate(a["rounds"], 1)},
        ),
    ],
    lambda facts: (move.error or (None if move.optimal else "not optimal") for move in facts.moves),
    cost_figures=_cost_figures,
    note="This suite follows Chop-Bench, by Guy Gendell. The positions and prompts are Tokenbrawl's own, "
    "so these scores are not comparable with Chop-Bench's.",
)
