"""A list of matches to pick from, and the one that a folder makes."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tokenbrawl.replays.frames import LogError
from tokenbrawl.replays.log import read_log
from tokenbrawl.sim.game import Game, Result
from tokenbrawl.viewer.ending import ending_of
from tokenbrawl.viewer.sources import FileSource, Source
from tokenbrawl.viewer.theme import MARKS, TEXT, Colour


class Entry(NamedTuple):
    """`state` changes whenever its row would."""

    key: str
    label: str
    state: Any


class Row(NamedTuple):
    """`sides` are names with kinds. A log that cannot be read has none, and `result` says why."""

    sides: Sequence[tuple[str, str]]
    result: str
    colour: Colour = TEXT
    facts: str = ""


class Catalogue(Protocol):
    title: str
    live: bool
    """Listing it costs nothing, and an unfinished match is joined where it has got to."""

    @property
    def problem(self) -> str: ...

    def entries(self) -> list[Entry]: ...

    def row(self, entry: Entry) -> Row: ...

    def open(self, entry: Entry) -> Source:
        """Raises LogError."""


def row_for(
    sides: Sequence[tuple[str, str]],
    result: Result | None,
    game: Game[Any] | None,
    unfinished: str = "Unfinished",
) -> Row:
    if result is None:
        return Row(sides, unfinished)
    winner, words, colour = ending_of(result, game)
    return Row(sides, words if winner is None else f"{MARKS[winner]} {words}", colour)


@lru_cache(maxsize=256)
def _row(entry: Entry) -> Row:
    try:
        log = read_log(entry.key)
    except LogError as error:
        return Row([], f"Cannot be played: {str(error).removeprefix(f'{entry.key}: ')}")
    header, result = log.header, log.match.result
    sides = [(side["name"], str(side["kind"])) for side in header["agents"]]
    rules, steps = f"{header['game']}, {header['rules'].get('name')} rules", len(log.match.steps)
    facts = f"{rules}, {steps:,} decision{'s' * (steps != 1)}, {header['date'][:10]}"
    return row_for(sides, result, log.match.game)._replace(facts=facts)


class FolderCatalogue:
    """Only the rows in view are read, so a folder of thousands opens at once."""

    live, problem = False, ""

    def __init__(self, folder: Path, title: str = "") -> None:
        self._folder, self.title = folder, title or folder.resolve().name

    def entries(self) -> list[Entry]:
        """The newest first."""
        found = []
        for path in self._folder.rglob("*.tbr"):
            with suppress(OSError):
                if path.is_file():
                    status = path.stat()
                    state = (-status.st_mtime_ns, status.st_size)
                    found.append(Entry(str(path), str(path.relative_to(self._folder)), state))
        return sorted(found, key=lambda entry: (entry.state[0], entry.key))

    def row(self, entry: Entry) -> Row:
        return _row(entry)

    def open(self, entry: Entry) -> Source:
        return FileSource(Path(entry.key))
