"""Matches and decisions as flat rows, for data frames and for the CSV files. None means unknown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tokenbrawl.replays.grades import Grade, by_decision
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.runs.match_summary import summarise_match


@dataclass
class MatchRow:
    """One finished match. `a_` columns are for the left side, and `b_` columns for the right, if any."""

    log: str
    stage: str
    """In a tournament, the short name of its round, or empty. In a bench, the task's group."""
    pair: int | None
    """Its mirrored pair within its meeting, from 1. A bench has no pairs."""
    date: str
    seed: int
    opening: str
    decisions: int
    reason: str
    final_hash: str
    a_name: str
    a_kind: str
    a_score: float | None
    a_tokens: int
    a_cost_usd: float | None
    a_live: int | None
    a_accuracy: float | None
    b_name: str | None = None
    b_kind: str | None = None
    b_score: float | None = None
    b_tokens: int | None = None
    b_cost_usd: float | None = None
    b_live: int | None = None
    b_accuracy: float | None = None


@dataclass
class DecisionRow:
    """One side's decision in a finished match. `log` is that of its `MatchRow`."""

    log: str
    index: int
    side: int
    name: str
    kind: str
    action: str
    verdict: str
    tokens: int
    metering: str
    cap: int | None
    bank: int | None
    reflex: bool | None
    value: float | None
    stakes: float | None
    regret: float | None
    live: bool | None
    label: str | None
    text: str
    reasoning: str
    instinct_action: str | None
    instinct_verdict: str | None
    instinct_tokens: int | None
    instinct_regret: float | None
    thought_action: str | None
    thought_verdict: str | None
    thought_tokens: int | None
    thought_regret: float | None
    thought_asked: str | None
    played_by: str | None


def match_row(path: str, stage: str, pair: int | None, log: Log, grades: Sequence[Grade]) -> MatchRow:
    header, end = log.header, log.end
    assert end is not None
    row: list[Any] = [
        path,
        stage,
        pair,
        header["date"],
        header["seed"],
        " ".join(map(str, header["opening"])),
    ]
    row += [len(log.match.steps), end["reason"], end["hash"]]
    for number, (side, part) in enumerate(
        zip(header["agents"], summarise_match(log, grades).parts, strict=True)
    ):
        row += [
            side["name"],
            side["kind"],
            end["scores"][number] if end["scores"] else None,
            part.tokens,
            part.cost,
        ]
        row += [part.live if grades else None, round(part.accuracy / part.live, 6) if part.live else None]
    return MatchRow(*row)


def decision_rows(path: str, log: Log, grades: Sequence[Grade]) -> Iterator[DecisionRow]:
    graded = by_decision(grades)
    for ruling in (ruling for step in log.match.steps for ruling in step.rulings):
        side = log.header["agents"][ruling.side]
        row: list[Any] = [path, ruling.decision, ruling.side, side["name"], side["kind"]]
        row += [ruling.action, ruling.verdict, ruling.tokens, ruling.metering]
        row += [None] * 3 if ruling.metering == "none" else [ruling.cap, ruling.bank, ruling.reflex]
        if grade := graded.get((ruling.decision, ruling.side)):
            row += [round(figure, 6) for figure in (grade.assessment.value, grade.stakes, grade.regret)]
            row += [bool(grade.live), grade.label]
        else:
            row += [None] * 5
        row += [ruling.answer.text, ruling.answer.reasoning]
        for reply in (ruling.instinct, ruling.thought):
            regret = round(grade.regret_of(reply), 6) if grade and reply else None
            row += [reply.action, reply.verdict, reply.tokens, regret] if reply else [None] * 4
        row += [ruling.asked, ruling.bot]
        yield DecisionRow(*row)
