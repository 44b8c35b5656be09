"""Taking a folder for a run, and making sure that what it holds belongs to this tournament."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from tokenbrawl.replays.tournament.folder import Folder, Reader
from tokenbrawl.replays.tournament.plan import Plan, is_tournament, read_plan, write_plan
from tokenbrawl.sim.errors import InputError

_CURE = "Nothing was changed. Put it back as it was, or use another folder."


def survey(path: Path, plan: Plan) -> Folder:
    """What the folder already holds of the plan. Raises InputError if old logs would be misused or wasted."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. A tournament needs a folder.")
    folder = Reader(path, plan).read()
    if folder.damaged:
        raise InputError(
            f"{_first(folder.damaged)} Move it out of the folder, and that match is played again."
        )
    if is_tournament(path) and (folder.logs() or folder.changed):
        _compare(read_plan(path), plan, folder)
    if folder.changed:
        raise InputError(f"{_first(folder.changed)} {_CURE} A changed entrant can join under a new name.")
    return folder


def _first(problems: list[str]) -> str:
    return problems[0] + (f" ({len(problems) - 1:,} more logs are like it.)" if problems[1:] else "")


def _compare(old: Plan, new: Plan, folder: Folder) -> None:
    fixed = ["seed"]
    if old.staged or new.staged:
        fixed += ["format", "pairs", "rounds", "names"]
    elif "compare" in (old.format, new.format):
        # A test whose terms are chosen after a look at the results keeps none of its guarantees.
        fixed += ["format", "margin", "alpha", "names"]
    for key in fixed:
        if (before := getattr(old, key)) != (after := getattr(new, key)):
            what = "entrants" if key == "names" else key
            raise InputError(
                f"{folder.path} holds a {old.format} whose {what} was {before}, now {after}. {_CURE}"
            )
    for side, slug in zip(old.entrants, old.slugs, strict=True):
        if side["name"] not in new.names and any(slug in name for name in folder.others):
            for other in new.entrants:
                if other["name"] not in old.names and other | {"name": side["name"]} == side:
                    raise InputError(
                        f"{side['name']} is now called {other['name']}, so its matches in {folder.path} "
                        f"would be played again. {_CURE}"
                    )


@contextmanager
def claim(path: Path, plan: Plan) -> Iterator[Folder]:
    """The folder, locked against other runs, with the plan written in it."""
    lock = FileLock(path / ".lock", blocking=False)
    try:
        try:
            if not path.is_file():
                path.mkdir(parents=True, exist_ok=True)
                lock.acquire()
            folder = survey(path, plan)
            write_plan(path, plan)
        except Timeout:
            raise InputError(f"Another run is using {path}. Wait for it, or use another folder.") from None
        except OSError as error:
            raise InputError(f"Cannot write to {path}: {error.strerror}. Choose another place.") from None
        yield folder
    finally:
        lock.release()
