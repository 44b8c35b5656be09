"""The CSV files. Unknown is an empty cell."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from tokenbrawl.replays.grades import Grade, by_decision
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.tournament.played import digest
from tokenbrawl.replays.tournament.schedule import Fixture

_SIDE = ("name", "kind", "score", "tokens", "cost_usd", "live", "accuracy")
_REPLY = ("action", "verdict", "tokens", "regret")
MATCH_COLUMNS = (
    *("log", "stage", "pair", "date", "seed", "opening", "decisions", "reason", "final_hash"),
    *(f"{side}_{column}" for side in "ab" for column in _SIDE),
)
DECISION_COLUMNS = (
    *(
        "log",
        "index",
        "side",
        "name",
        "kind",
        "action",
        "verdict",
        "tokens",
        "metering",
        "cap",
        "bank",
        "reflex",
    ),
    *("value", "stakes", "regret", "live", "label", "text", "reasoning"),
    *(f"{phase}_{column}" for phase in ("instinct", "thought") for column in _REPLY),
    *("thought_asked", "played_by"),
)
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
    return (
        f"'{text}"
        if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
        else text
    )


class Tables:
    def __init__(self, matches: TextIO, decisions: TextIO) -> None:
        self._matches, self._decisions = (
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC) for file in (matches, decisions)
        )
        self._matches.writerow(MATCH_COLUMNS)
        self._decisions.writerow(DECISION_COLUMNS)

    def add(self, fixture: Fixture, log: Log, grades: Sequence[Grade]) -> None:
        header, end = log.header, log.end
        assert end is not None
        row: list[Any] = [fixture.path, fixture.meeting.stage, fixture.slot // 2 + 1, cell(header["date"])]
        row += [header["seed"], " ".join(map(str, header["opening"])), len(log.match.steps)]
        row += [end["reason"], end["hash"]]
        for side, score, part in zip(header["agents"], end["scores"], digest(log, grades).parts, strict=True):
            row += [cell(side["name"]), side["kind"], score, part.tokens, part.cost]
            row += [part.live if grades else None, round(part.accuracy / part.live, 6) if part.live else None]
        self._matches.writerow(row)
        self._decisions.writerows(decision_rows(fixture.path, log, grades))


def decision_rows(path: str, log: Log, grades: Sequence[Grade]) -> Iterable[list[Any]]:
    sides = [(cell(side["name"]), side["kind"]) for side in log.header["agents"]]
    graded = by_decision(grades)
    for r in (ruling for step in log.match.steps for ruling in step.rulings):
        row: list[Any] = [
            path,
            r.decision,
            r.side,
            *sides[r.side],
            r.action,
            r.verdict,
            r.tokens,
            r.metering,
        ]
        row += [None] * 3 if r.metering == "none" else [r.cap, r.bank, int(r.reflex)]
        if grade := graded.get((r.decision, r.side)):
            row += [round(figure, 6) for figure in (grade.assessment.value, grade.stakes, grade.regret)]
            row += [int(grade.live), grade.label]
        else:
            row += [None] * 5
        row += [cell(r.answer.text), cell(r.answer.reasoning)]
        for reply in (r.instinct, r.thought):
            regret = round(grade.regret_of(reply), 6) if grade and reply else None
            row += [reply.action, reply.verdict, reply.tokens, regret] if reply else [None] * len(_REPLY)
        yield [*row, r.asked, r.bot and cell(r.bot)]
