"""Slow work, such as a first solve, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tokenbrawl.server.cli.terminal import complain, console, one_line
from tokenbrawl.sim.solving import Advance, Watcher


class TerminalWatcher(Watcher):
    @contextmanager
    def task(self, label: str) -> Iterator[Advance]:
        if not sys.stderr.isatty():
            complain(f"{label}...")
            yield lambda _: None
            return
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        columns = (TextColumn("{task.description}", markup=False), BarColumn(24), TaskProgressColumn())
        with Progress(*columns, TimeElapsedColumn(), console=console(stderr=True), transient=True) as bar:
            task = bar.add_task(one_line(label), total=1)
            yield lambda done: bar.update(task, completed=done)

    def warn(self, message: str) -> None:
        complain(message)
