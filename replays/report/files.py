"""Verifying a tournament's folder and writing its report."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.report import studies
from tokenbrawl.replays.report.page import render
from tokenbrawl.replays.report.profile import Profile, Provenance
from tokenbrawl.replays.report.tables import DECISION_COLUMNS, MATCH_COLUMNS, CsvFile
from tokenbrawl.replays.runs.rows import decision_rows
from tokenbrawl.replays.runs.schedule import ScheduledMatch
from tokenbrawl.replays.tournament.folder import TournamentReader, folder_overview, tournament_row
from tokenbrawl.replays.tournament.plan import TournamentPlan, read_plan
from tokenbrawl.replays.tournament.standings import ratings_of
from tokenbrawl.sim.errors import InputError

PAGE = "index.html"


def write_report(folder: Path, out: Path) -> dict[str, Any]:
    """Verify the tournament in `folder`, write its report into `out`, and return the report's JSON.

    An earlier report is replaced only once the new one is complete. Raises VerificationFailed if a log is
    damaged or does not match the plan.
    """
    plan = read_plan(folder)
    return publish(out, partial(_gather, folder, plan), render)


def publish(
    out: Path, gather: Callable[[TextIO, TextIO], dict[str, Any]], render: Callable[[dict[str, Any]], str]
) -> dict[str, Any]:
    """Write a report's two CSV files, its JSON and its page into `out`, and return the JSON.

    `gather` fills the open `matches.csv` and `decisions.csv`, and returns the JSON. `render` makes the page
    from that. The files are moved into `out` only once all four are complete.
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
                data = gather(matches, decisions)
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


def _gather(path: Path, plan: TournamentPlan, matches: TextIO, decisions: TextIO) -> dict[str, Any]:
    """Verify a tournament's logs, write their rows to the two CSV files, and return the report's JSON."""
    match_file, decision_file = CsvFile(matches, MATCH_COLUMNS), CsvFile(decisions, DECISION_COLUMNS)
    profiles, provenance = [Profile(side) for side in plan.entrants], Provenance()

    def visit(scheduled: ScheduledMatch, log: Log, grades: Sequence[Grade]) -> None:
        match_file.write(vars(tournament_row(scheduled, log, grades)).values())
        for row in decision_rows(scheduled.path, log, grades):
            decision_file.write(vars(row).values())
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
