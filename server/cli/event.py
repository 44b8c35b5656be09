"""Running a tournament from a terminal."""

import asyncio
import sys
from pathlib import Path

from rich.table import Table
from rich.text import Text

from tokenbrawl.replays.tournament.event import Event, size_of
from tokenbrawl.replays.tournament.standings import ranking, records_of
from tokenbrawl.server.cli import driving, running, standings
from tokenbrawl.server.cli.terminal import complain, console, one_line, print_json
from tokenbrawl.server.retry import for_this_terminal
from tokenbrawl.server.tournament.file import Programme
from tokenbrawl.server.tournament.forecast import forecast
from tokenbrawl.server.tournament.opening import claim, survey

_SHOWN = 12


def dry_run(programme: Programme, out: Path, as_json: bool) -> None:
    data = forecast(survey(out, programme.plan), programme.max_cost)
    if as_json:
        print_json(data)
    else:
        standings.print_forecast(console(), data)


def run(
    programme: Programme, out: Path, cluster: str | None, probing: bool, retries: int, as_json: bool
) -> None:
    patience = for_this_terminal(retries)
    with claim(out, programme.plan) as folder, running.agents_print_to_stderr():
        progress = asyncio.run(driving.drive(programme, folder, Progress, cluster, probing, patience))
    conclude(progress, as_json)


def conclude(progress: "Progress", as_json: bool) -> None:
    """Print the standings, and exit with the status of a suspension if matches are left."""
    runner, folder = progress.runner, progress.runner.folder
    data, out = folder.overview(), folder.path
    if as_json:
        print_json(data)
    else:
        standings.print_standings(console(), data)
    complain(*runner.notes[progress.told :])
    if folder.event.finished:
        if not as_json:
            print(f"For the full report: tokenbrawl report {standings.quoted(out)}")
        sys.stdout.flush()
        return
    progress.suspend()


class Progress(driving.Progress[Event]):
    def total(self) -> tuple[int, str]:
        runner, plan = self.runner, self.runner.folder.event.plan
        fewest, most, _ = size_of(plan)
        if fewest == most or plan.format == "compare":
            return most, "at most " * (fewest != most)
        return max(fewest, runner.done + len(runner.running)), "at least "

    def table(self) -> Table:
        runner, table = self.runner, Table(box=None, pad_edge=False)
        event, records = runner.folder.event, records_of(runner.folder.event)
        for heading in ("", "", "", "won", "drawn", "lost"):
            table.add_column(heading, justify="right" if heading else "left", no_wrap=True)
        for rank, entrant in enumerate(ranking(event, records)[:_SHOWN], 1):
            side, counts = (
                self._plan.entrants[entrant],
                (records[entrant].scores[score] for score in (1, 0.5, 0)),
            )
            table.add_row(
                str(rank), Text(one_line(side["name"])[:40]), side["kind"], *map("{:,}".format, counts)
            )
        return table
