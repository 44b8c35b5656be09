"""Verifying a tournament's folder and writing its report."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.report import studies
from tokenbrawl.replays.report.page import render
from tokenbrawl.replays.report.profile import Profile, Provenance
from tokenbrawl.replays.report.tables import Tables
from tokenbrawl.replays.tournament.folder import Reader
from tokenbrawl.replays.tournament.plan import Plan, read_plan
from tokenbrawl.replays.tournament.schedule import Fixture
from tokenbrawl.replays.tournament.standings import ratings_of
from tokenbrawl.sim.errors import InputError, TokenbrawlError

PAGE = "index.html"


class Unsound(TokenbrawlError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__(
            f"Nothing was rated, since logs failed ({len(problems):,}). "
            "Move them out of the folder and run the command that made it again to replay those matches."
        )
        self.problems = problems


def write_report(folder: Path, out: Path) -> dict[str, Any]:
    """Returns the report's JSON. An earlier report is replaced only by a whole one. Raises Unsound."""
    plan = read_plan(folder)
    return publish(out, lambda matches, decisions: _gather(folder, plan, Tables(matches, decisions)), render)


def publish(
    out: Path, gather: Callable[[TextIO, TextIO], dict[str, Any]], render: Callable[[dict[str, Any]], str]
) -> dict[str, Any]:
    """`gather` fills the two CSV files and returns the JSON, from which `render` makes the page."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=out) as name:
            scratch = Path(name)
            # With the mark, a spreadsheet reads them as UTF-8.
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


def _gather(path: Path, plan: Plan, tables: Tables) -> dict[str, Any]:
    profiles, provenance = [Profile(side) for side in plan.entrants], Provenance()

    def visit(fixture: Fixture, log: Log, grades: Sequence[Grade]) -> None:
        tables.add(fixture, log, grades)
        provenance.add(log)
        for side, entrant in enumerate(fixture.sides):
            profiles[entrant].add(log, side, grades, fixture.path)

    folder = Reader(path, plan, visit=visit).read()
    if problems := folder.damaged + folder.changed:
        raise Unsound(problems)
    data, ratings = folder.overview(), ratings_of(folder.event)[0]
    unfair = studies.unfair_controls(folder.event)
    setup = {"game": plan.game, "rules": plan.rules, "pairs": plan.pairs, "seed": plan.seed}
    return data | {
        "entrants": [profiles[row["seed"] - 1].as_data() for row in data["standings"]],
        "budget_curves": studies.budget_curves(plan, ratings, unfair),
        "pacing": studies.pacing_worth(plan, ratings, unfair),
        "run": setup | {"prompt": "custom" if plan.own_prompt else "standard"} | provenance.as_data(),
    }
