"""Taking a folder for a run, and making sure that what it holds belongs to this tournament."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from tokenbrawl.replays.bench.plan import benches_under
from tokenbrawl.replays.records import Side
from tokenbrawl.replays.tournament.folder import C, Folder, LogReader, Reader
from tokenbrawl.replays.tournament.plan import Plan, is_tournament, read_plan
from tokenbrawl.replays.writer import changed_settings
from tokenbrawl.sim.errors import InputError

_CURE = "Nothing was changed. Put it back as it was, or use another folder."


def survey(path: Path, plan: Plan) -> Folder:
    """What the folder already holds of the plan. Raises InputError if old logs would be misused or wasted."""
    if not is_tournament(path) and benches_under(path):
        raise InputError(f"{path} holds a bench. Name another folder.")
    earlier = read_plan(path) if is_tournament(path) and any((path / "matches").rglob("*.tbr")) else None
    folder = read_whole(path, Reader(path, plan.continuing(earlier) if earlier else plan))
    if earlier and (folder.logs() or folder.changed):
        _compare(earlier, folder.event.plan, folder)
        require_current_grammar(path, folder.event.plan.grammar, plan.entrants)
    elif earlier:
        folder = read_whole(path, Reader(path, plan))  # No reply was logged, so its terms need not be kept.
    if folder.changed:
        raise InputError(f"{first_of(folder.changed)} {_CURE} A changed entrant can join under a new name.")
    return folder


def require_current_grammar(path: Path, grammar: int, sides: Sequence[Side]) -> None:
    if grammar == 1 and (asking := [side["name"] for side in sides if side["pacing"] == "ask"]):
        raise InputError(
            f"{path} was begun by an earlier Tokenbrawl, under rules in which {asking[0]} could not buy "
            "thoughts. Nothing was changed. Use another folder."
        )


def read_whole(path: Path, reader: LogReader[C]) -> Folder[C]:
    _must_be_folder(path)
    folder = reader.read()
    if folder.damaged:
        raise InputError(
            f"{first_of(folder.damaged)} Move it out of the folder: that match is played again, "
            f"and what it cost no longer counts toward the limit."
        )
    return folder


def first_of(problems: list[str]) -> str:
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
                if other["name"] not in old.names and not changed_settings(
                    side, other | {"name": side["name"]}
                ):
                    raise InputError(
                        f"{side['name']} is now called {other['name']}, so its matches in {folder.path} "
                        f"would be played again. {_CURE}"
                    )


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other runs out of a folder, which it makes if need be."""
    _must_be_folder(path)
    lock = FileLock(path / ".lock", blocking=False)
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def claim(path: Path, plan: Plan) -> Iterator[Folder]:
    """The folder, locked, with its plan written in it. That keeps the terms that the folder began with."""
    with locked(path):
        folder = survey(path, plan)
        with writing(path):
            folder.event.plan.save(path)
        yield folder


def _must_be_folder(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Name a folder.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise InputError(f"Another run is using {path}. Wait for it, or use another folder.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {path}: {error.strerror}. Choose another place.") from None
