"""Running a tournament from a terminal: progress, interrupts and the exit status."""

import asyncio
import signal
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import timedelta
from pathlib import Path

from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tokenbrawl.replays.summary import dollars, is_free
from tokenbrawl.replays.tournament.event import size_of
from tokenbrawl.replays.tournament.folder import Folder
from tokenbrawl.replays.tournament.standings import ranking, records_of
from tokenbrawl.server.cli import running, standings
from tokenbrawl.server.cli.live import STOPPING
from tokenbrawl.server.cli.terminal import complain, console, one_line, print_json
from tokenbrawl.server.retry import Patience, for_this_terminal
from tokenbrawl.server.tournament.crew import Crew
from tokenbrawl.server.tournament.file import Programme
from tokenbrawl.server.tournament.forecast import forecast
from tokenbrawl.server.tournament.limits import Governor
from tokenbrawl.server.tournament.opening import claim, survey
from tokenbrawl.server.tournament.runner import Hands, Runner
from tokenbrawl.sim.errors import InputError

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
    allow_open_files(programme.concurrency)
    with claim(out, programme.plan) as folder, running.agents_print_to_stderr():
        progress = asyncio.run(_run(programme, folder, cluster, probing, for_this_terminal(retries)))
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
    governor, causes = runner.governor, list(runner.problems.values())
    if governor.exhausted:
        causes.append(
            f"{dollars(governor.spent)} of {dollars(governor.limit)} is spent, and the next call may not fit."
        )
    causes += [governor.problem] * bool(governor.problem) + [running.INTERRUPTED] * progress.interrupted
    cure = "Raise the limit and run" if governor.exhausted else "Run"
    complain(*causes, f"Suspended, with every reply in {out}. {cure} the same command to resume.")
    running.exit_suspended(progress.interrupted)


def allow_open_files(concurrency: int) -> None:
    """A match holds a log and two sockets, and macOS starts with leave for 256 in all."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = max(soft, 4 * concurrency + 256)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))


async def _run(
    programme: Programme, folder: Folder, address: str | None, probing: bool, patience: Patience
) -> "Progress":
    governor = Governor(programme, folder.ledger, folder.spent(), patience)
    hands: Hands
    if address is None or folder.event.finished:
        hands, connecting = Crew(programme, folder.path, governor, patience), None
    else:
        try:
            from tokenbrawl.server.tournament.cluster import Cluster
        except ImportError:
            raise InputError(
                '--cluster needs an extra. Install it with: pip install -e ".[cluster]"'
            ) from None
        hands = cluster = Cluster(programme, folder.path, governor, patience)
        connecting = cluster.connect(address)
    progress = Progress(Runner(programme, folder, governor, hands))
    try:
        if connecting:
            await connecting
        running.on_signals(progress.interrupt)
        await progress.follow(asyncio.create_task(progress.runner.run(probing)))
    finally:
        await hands.close()
    return progress


class Progress:
    """A live table at a terminal, and elsewhere a line a minute."""

    def __init__(self, runner: Runner, extra: Callable[[], str] = str) -> None:
        self._extra = extra
        self.runner, self.interrupted, self.told = runner, False, 0
        self._plan, self._began = runner.folder.event.plan, time.monotonic()

    def interrupt(self, number: int) -> None:
        # A closing terminal may hang up twice, and that is no request to abandon anything.
        if not self.interrupted or number in (signal.SIGINT, signal.SIGTERM):
            self.runner.interrupt()
        if not self.interrupted and self.runner.governor.in_flight:
            complain(STOPPING)
        self.interrupted = True

    async def follow(self, task: asyncio.Task[None]) -> None:
        live = (
            Live(console=console(stderr=True), auto_refresh=False, transient=True)
            if sys.stderr.isatty()
            else None
        )
        pause, spoke = 0.3, time.monotonic()
        with live or nullcontext():
            while not task.done():
                try:
                    await asyncio.wait([task], timeout=pause)
                except asyncio.CancelledError:
                    self.interrupt(signal.SIGINT)
                complain(*self.runner.notes[self.told :])
                self.told, start = len(self.runner.notes), time.monotonic()
                if live:
                    live.update(self._table(), refresh=True)
                    pause = max(0.5, 30 * (time.monotonic() - start))
                elif start - spoke >= 60:
                    spoke = start
                    complain(self._line(), *filter(None, [self._extra()]))
        task.result()

    def _line(self) -> str:
        runner, (fewest, most, _) = self.runner, size_of(self._plan)
        governor, done, exact = runner.governor, runner.done, fewest == most
        total = most if self._plan.format == "compare" else max(fewest, done + len(runner.running))
        words = "" if exact else "at most " if self._plan.format == "compare" else "at least "
        parts = [f"{done:,} of {words}{total:,} matches", f"calls out: {governor.in_flight}"]
        parts += ["probing the models"] * runner.probing
        parts += [f"no recent answer from {one_line(self._plan.names[n])}" for n in sorted(runner.stalled)]
        sides = [side for side in self._plan.entrants if not is_free(side)]
        if any("price" in side for side in sides):
            parts.append(
                dollars(governor.spent) + ("" if governor.limit is None else f" of {dollars(governor.limit)}")
            )
        if any("price" not in side for side in sides):
            parts.append("some cost unknown")
        if not runner.stalled and (to_do := runner.still_to_do()):
            left = (time.monotonic() - self._began) * to_do
            parts.append(f"{words or 'about '}{timedelta(seconds=round(left))} left")
        return ", ".join(parts)

    def _table(self) -> Group:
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
        problems = [Text(one_line(problem), "yellow") for problem in list(runner.problems.values())[:5]]
        bar = ProgressBar(size_of(self._plan)[self._plan.format == "compare"], runner.done, width=48)
        return Group(
            table,
            Table.grid(),
            Group(bar),
            Text("\n" + self._line()),
            Text(one_line(self._extra())),
            *problems,
        )
