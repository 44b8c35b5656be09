"""Writing a report's files. For a tournament, this also verifies its logs and gathers the data from them."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.report import studies
from tokenbrawl.replays.report.page import render
from tokenbrawl.replays.report.profile import Profile, Provenance
from tokenbrawl.replays.runs.rows import DecisionRow, MatchRow, decision_rows
from tokenbrawl.replays.runs.schedule import ScheduledMatch
from tokenbrawl.replays.tournament.folder import TournamentReader, folder_overview, tournament_row
from tokenbrawl.replays.tournament.plan import TournamentPlan, read_plan
from tokenbrawl.replays.tournament.standings import ratings_of
from tokenbrawl.sim.errors import InputError

PAGE = "index.html"
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def _safe_text(text: str) -> str:
    """Make text safe for a spreadsheet: escape control characters, and put a `'` before any formula."""
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
    return (
        f"'{text}"
        if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
        else text
    )


class CsvFile:
    """Writes a CSV file: first the column names, and then one row at a time.

    Text is made safe for spreadsheets, true and false become 1 and 0, and None becomes an empty cell.
    """

    def __init__(self, file: TextIO, columns: Sequence[str]) -> None:
        self._writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        self._writer.writerow(columns)

    def write(self, values: Iterable[object]) -> None:
        self._writer.writerow(
            [
                _safe_text(one) if isinstance(one, str) else int(one) if isinstance(one, bool) else one
                for one in values
            ]
        )

    def write_decisions(self, path: str, log: Log, grades: Sequence[Grade]) -> None:
        """Write a row for each decision in a match. `path` is the path of its log."""
        for row in decision_rows(path, log, grades):
            self.write(vars(row).values())


def _columns(row_type: type) -> list[str]:
    return [field.name for field in fields(row_type)]


def write_report(folder: Path, out: Path) -> dict[str, Any]:
    """Verify the tournament in `folder`, write its report into `out`, and return the report's JSON.

    An earlier report is replaced only once the new one is complete. Raises VerificationFailed if a log is
    damaged or does not match the plan.
    """
    plan = read_plan(folder)
    return write_files(out, _columns(MatchRow), partial(_gather, folder, plan), render)


def write_files(
    out: Path,
    match_columns: Sequence[str],
    gather: Callable[[CsvFile, CsvFile], dict[str, Any]],
    render: Callable[[dict[str, Any]], str],
) -> dict[str, Any]:
    """Write a report's two CSV files, its JSON and its HTML page into `out`, and return the JSON.

    `gather(matches, decisions)` writes the rows of `matches.csv` and `decisions.csv`, and returns the JSON.
    `match_columns` names the columns of `matches.csv`. `render` turns the JSON into the page. The files are
    moved into `out` only once all four are complete.
    """
    try:
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=out) as name:
            scratch = Path(name)
            # `utf-8-sig` writes a byte order mark, which makes spreadsheets read the files as UTF-8.
            with (
                (scratch / "matches.csv").open("w", encoding="utf-8-sig", newline="") as matches,
                (scratch / "decisions.csv").open("w", encoding="utf-8-sig", newline="") as decisions,
            ):
                data = gather(CsvFile(matches, match_columns), CsvFile(decisions, _columns(DecisionRow)))
            (scratch / "report.json").write_text(
                json.dumps(data, allow_nan=False, indent=1), encoding="ascii"
            )
            (scratch / PAGE).write_text(render(data), encoding="utf-8")
            for file in list(scratch.iterdir()):
                file.replace(out / file.name)
    except OSError as error:
        raise InputError(
            f"Cannot write the report in {out}: {error.strerror}. Choose a place with --out."
        ) from None
    return data


def _gather(path: Path, plan: TournamentPlan, matches: CsvFile, decisions: CsvFile) -> dict[str, Any]:
    """Verify a tournament's logs, write their rows to the two CSV files, and return the report's JSON."""
    profiles, provenance = [Profile(side) for side in plan.entrants], Provenance()

    def visit(scheduled: ScheduledMatch, log: Log, grades: Sequence[Grade]) -> None:
        matches.write(vars(tournament_row(scheduled, log, grades)).values())
        decisions.write_decisions(scheduled.path, log, grades)
        provenance.add(log)
        for side, entrant in enumerate(scheduled.sides):
            profiles[entrant].add(log, side, grades, scheduled.path)

    folder = TournamentReader(path, plan, visit=visit).read_verified()
    data, ratings = folder_overview(folder), ratings_of(folder.state).ratings
    unfair = studies.unfair_controls(folder.state)
    setup = {"game": plan.game, "rules": plan.rules, "pairs": plan.pairs, "seed": plan.seed}
    return data | {
        "entrants": [profiles[row["seed"] - 1].as_data() for row in data["standings"]],
        "budget_curves": studies.budget_curves(plan, ratings, unfair),
        "pacing": studies.pacing_worth(plan, ratings, unfair),
        "run": setup | {"prompt": "custom" if plan.own_prompt else "standard"} | provenance.as_data(),
    }
