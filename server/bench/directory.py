"""Locking a bench's folder, and making sure that what it holds belongs to this agent."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokenbrawl.replays.bench.plan import BENCH_FILE, BenchPlan, BenchState, read_bench
from tokenbrawl.replays.bench.results import reader
from tokenbrawl.replays.runs.folder import RunFolder
from tokenbrawl.replays.tournament.plan import is_tournament
from tokenbrawl.replays.writer import changed_settings
from tokenbrawl.server.runs.directory import explaining_write_errors, first_of, locked, read_undamaged
from tokenbrawl.sim.errors import InputError

_CURE = "Nothing was changed. Run it as before, or give this one its own name with -a name=NAME."


def _shown(setting: object) -> object:
    return "not set" if setting is None else setting


def _place(out: Path, plan: BenchPlan) -> Path:
    if out.is_file() or is_tournament(out):
        raise InputError(
            f"{out} {'is a file' if out.is_file() else 'holds a tournament'}. Name another folder."
        )
    return plan.folder(out)


def survey(out: Path, plan: BenchPlan) -> RunFolder[BenchState]:
    """What the agent's folder holds of the plan, on the terms of its earlier runs."""
    path = _place(out, plan)
    earlier = (
        read_bench(path) if (path / BENCH_FILE).is_file() and any((path / "matches").rglob("*.tbr")) else None
    )
    folder = read_undamaged(path, reader(path, plan.continuing(earlier) if earlier else plan))
    if earlier and (folder.logs() or folder.changed):
        for key in changed_settings(earlier.agent, plan.agent):
            was, now = _shown(earlier.agent.get(key)), _shown(plan.agent.get(key))
            raise InputError(f"{path} holds a run whose {key} was {was}, now {now}. {_CURE}")
    elif earlier:
        folder = read_undamaged(
            path, reader(path, plan)
        )  # No reply was logged, so its terms need not be kept.
    if folder.changed:
        raise InputError(f"{first_of(folder.changed)} {_CURE}")
    return folder


@contextmanager
def claim(out: Path, plan: BenchPlan) -> Iterator[RunFolder[BenchState]]:
    """The agent's folder, locked, with its plan written in it."""
    with locked(_place(out, plan)):
        folder = survey(out, plan)
        with explaining_write_errors(folder.path):
            if not folder.logs():
                (folder.path / BENCH_FILE).unlink(missing_ok=True)
            folder.state.plan.save(folder.path)
        yield folder
