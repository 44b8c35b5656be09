"""Running a tournament's or a bench's matches from a terminal: progress, interrupts and the exit status."""

import asyncio
import signal
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from datetime import timedelta
from typing import Generic, NoReturn, TypeVar

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tokenbrawl.replays.summary import dollars, is_free
from tokenbrawl.replays.tournament.folder import C, Folder
from tokenbrawl.replays.tournament.schedule import Course, Schedule
from tokenbrawl.server.cli import running
from tokenbrawl.server.cli.live import STOPPING
from tokenbrawl.server.cli.terminal import complain, console, one_line
from tokenbrawl.server.retry import Patience
from tokenbrawl.server.tournament.crew import Crew
from tokenbrawl.server.tournament.file import Programme
from tokenbrawl.server.tournament.limits import Governor
from tokenbrawl.server.tournament.runner import Hands, Runner
from tokenbrawl.sim.errors import InputError


def allow_open_files(concurrency: int) -> None:
    """A match holds a log and two sockets, and macOS starts with leave for 256 in all."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = max(soft, 4 * concurrency + 256)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))


class Progress(Generic[C]):
    """A live table at a terminal, and elsewhere a line a minute."""

    unit = "matches"

    def __init__(self, runner: Runner[C], extra: Callable[[], str] = str) -> None:
        self._extra = extra
        self.runner, self.interrupted, self.told = runner, False, 0
        self._plan, self._began = runner.plan, time.monotonic()

    def total(self) -> tuple[int, str]:
        """The matches in all, and words to go before that number if it is not exact."""
        return sum(series.wanted() for series in self.runner.folder.event.in_order()), ""

    def table(self) -> RenderableType:
        return Group()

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
                    live.update(self._display(), refresh=True)
                    pause = max(0.5, 30 * (time.monotonic() - start))
                elif start - spoke >= 60:
                    spoke = start
                    complain(self._line(), *filter(None, [self._extra()]))
        task.result()

    def _line(self) -> str:
        runner, governor, (total, words) = self.runner, self.runner.governor, self.total()
        parts = [f"{runner.done:,} of {words}{total:,} {self.unit}", f"calls out: {governor.in_flight}"]
        parts += [runner.preparation.doing] if runner.preparation.busy else []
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

    def _display(self) -> Group:
        runner = self.runner
        problems = [Text(one_line(problem), "yellow") for problem in list(runner.problems.values())[:5]]
        bar = ProgressBar(self.total()[0], runner.done, width=48)
        lines = (Text("\n" + self._line()), Text(one_line(self._extra())), *problems)
        return Group(self.table(), Table.grid(), Group(bar), *lines)

    def suspend(self) -> NoReturn:
        """Say why matches are left, and exit with the status for that."""
        runner = self.runner
        governor, causes = runner.governor, list(runner.problems.values())
        if governor.exhausted:
            causes.append(
                f"{dollars(governor.spent)} of {dollars(governor.limit)} is spent, "
                "and the next call may not fit."
            )
        causes += [governor.problem] * bool(governor.problem) + [running.INTERRUPTED] * self.interrupted
        cure = "Raise the limit and run" if governor.exhausted else "Run"
        state = f"Suspended, with every reply in {runner.folder.path}. {cure} the same command to resume."
        if runner.problems and not runner.folder.logs():
            state = "Suspended before any match began. Put that right, and run it again."
            state += " The calibration so far is kept." if runner.folder.calibrations else ""
        complain(*causes, state)
        running.exit_suspended(self.interrupted)


Shown = TypeVar("Shown", bound=Progress[Course])


async def drive(
    programme: Programme[Schedule],
    folder: Folder[C],
    shown: Callable[[Runner[C]], Shown],
    address: str | None,
    probing: bool,
    patience: Patience,
) -> Shown:
    allow_open_files(programme.concurrency)
    programme = replace(programme, plan=folder.event.plan)  # That keeps the terms that the folder began with.
    governor = Governor(programme, folder.ledger, folder.spent(), patience)
    hands: Hands
    if address is None or folder.event.finished:
        hands, connecting = Crew(programme, folder.path, governor, patience), None
    else:
        try:
            from tokenbrawl.server.tournament.cluster import Cluster
        except ImportError:
            raise InputError(
                '--cluster needs an extra. Install it with: pip install "tokenbrawl[cluster]"'
            ) from None
        hands = cluster = Cluster(programme, folder.path, governor, patience)
        connecting = cluster.connect(address)
    progress = shown(Runner(programme, folder, governor, hands))
    try:
        if connecting:
            await connecting
        running.on_signals(progress.interrupt)
        await progress.follow(asyncio.create_task(progress.runner.run(probing)))
    finally:
        await hands.close()
    return progress
