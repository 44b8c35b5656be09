"""Reading a tournament's or a bench's folder. Every log is replayed and held against the plan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from typing_extensions import TypeVar

from tokenbrawl.replays.calibration import CALIBRATION_FOLDER, CALIBRATION_SUFFIX
from tokenbrawl.replays.frames import LogError, Scanner
from tokenbrawl.replays.grades import Grade, grade
from tokenbrawl.replays.log import Log, replay_file
from tokenbrawl.replays.tournament.event import Event
from tokenbrawl.replays.tournament.ledger import Ledger
from tokenbrawl.replays.tournament.plan import Plan
from tokenbrawl.replays.tournament.played import Played, digest
from tokenbrawl.replays.tournament.schedule import Course, Fixture, Schedule
from tokenbrawl.replays.tournament.standings import overview
from tokenbrawl.replays.writer import differences
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.solving import TooLarge, watcher

C = TypeVar("C", bound=Course, default=Event, covariant=True)
Visit = Callable[[Fixture, Log, Sequence[Grade]], None]
"""Sees each finished match that counts."""


def gradable(game: Game[Any]) -> bool:
    try:
        game.solver().assess([])
    except TooLarge:
        return False
    return True


def _problem(path: Path, error: OSError | LogError) -> str:
    return f"{path}: {error.strerror}." if isinstance(error, OSError) else str(error)


@dataclass(frozen=True)
class Folder(Generic[C]):
    path: Path
    event: C
    ledger: Ledger
    others: dict[str, Played] = field(default_factory=dict)
    """Logs that the plan has no place for. They were paid for all the same."""
    damaged: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    """Logs that are sound, but not the match that the plan has in their place."""
    calibrations: list[Played] = field(default_factory=list)

    def read_calibrations(self) -> None:
        """Replay the logs that calibration has made, for what they cost."""
        self.calibrations.clear()
        for path in sorted((self.path / CALIBRATION_FOLDER).glob(f"*{CALIBRATION_SUFFIX}")):
            try:
                with path.open("rb") as file:
                    if log := replay_file(file, path, Scanner()):
                        self.calibrations.append(digest(log))
            except (OSError, LogError) as error:
                self.damaged.append(_problem(path, error))

    def logs(self) -> list[Played]:
        own = [played for tally in self.event.in_order() for played in tally.played.values()]
        return own + list(self.others.values())

    def spent(self) -> float:
        """What counts toward a spending limit."""
        recorded = sum(part.counted for played in self.logs() + self.calibrations for part in played.parts)
        return recorded + self.ledger.probes_cost + sum(self.ledger.open.values())

    def costs(self) -> dict[str, Any]:
        data: dict[str, Any] = {}
        calibrations = [played.parts[0].cost for played in self.calibrations]
        costs = [part.cost for played in self.logs() for part in played.parts] + calibrations
        probes = [report.get("cost_usd") for report in self.ledger.probes.values()]
        known = round(sum(filter(None, costs)) + self.ledger.probes_cost, 9)
        data["cost_usd"] = None if None in costs + probes else known
        data["spend"] = {
            "known_usd": known,
            "probes_usd": round(self.ledger.probes_cost, 9),
            "calibration_usd": round(float(sum(filter(None, calibrations))), 9),
            "unrecorded_calls": len(self.ledger.open),
            "unrecorded_usd_at_most": round(float(sum(self.ledger.open.values())), 9),
        }
        return data

    def overview(self: "Folder[Event]") -> dict[str, Any]:
        data = overview(self.event) | self.costs()
        if self.others and self.event.plan.format != "compare":
            data["warnings"].append(
                f"Logs outside the plan, which count only toward cost: {len(self.others):,}."
            )
        return data


class LogReader(Generic[C]):
    """Reads a folder, and on a later call only the logs that have changed."""

    def __init__(
        self,
        path: Path,
        plan: Schedule,
        begin: Callable[[], C],
        graded: bool,
        visit: Visit | None,
        whose: str = "",
    ) -> None:
        self._whose = whose and f" of {whose}"
        self._path, self.plan, self._begin, self._graded, self._visit = path, plan, begin, graded, visit
        self._prices = {side["name"]: side["price"] for side in plan.entrants if "price" in side}
        self._known: dict[str, tuple[tuple[int, int], Played | None]] = {}

    def read(self) -> Folder[C]:
        path = self._path
        folder = Folder(path, self._begin(), Ledger.read(path))
        folder.read_calibrations()
        unread = {log.relative_to(path).as_posix() for log in (path / "matches").rglob("*.tbr")}
        if not unread:
            return folder
        self._graded = self._graded and gradable(self.plan.make_game())
        total, tallies = len(unread), list(folder.event.in_order())
        with watcher.get().task(f"Verifying {total:,} logs{self._whose}") as advance:
            for tally in tallies:
                slot = 0
                while slot < tally.wanted() and unread:
                    fixture, slot = tally.fixture(slot), slot + 1
                    if fixture.path in unread:
                        unread.remove(fixture.path)
                        advance(1 - len(unread) / total)
                        if played := self._played(folder, fixture.path, fixture):
                            tallies += folder.event.add(fixture, played)
            for name in sorted(unread):
                if played := self._played(folder, name, None):
                    folder.others[name] = played
        return folder

    def _played(self, folder: Folder[C], name: str, fixture: Fixture | None) -> Played | None:
        path = self._path / name
        try:
            status = path.stat()
            stamp = (status.st_mtime_ns, status.st_size if fixture else -status.st_size)
            if name in self._known and self._known[name][0] == stamp:
                return self._known[name][1]
            with path.open("rb") as file:
                log = replay_file(file, path, Scanner())
        except (OSError, LogError) as error:
            folder.damaged.append(_problem(path, error))
            return None
        played = None
        if log is not None and log.match.answered:
            if fixture and (changes := self._changes(log, fixture)):
                folder.changed.append(f"{path} was played under other settings: {changes}.")
                return None
            grades = grade(log.match) if fixture and log.finished and self._graded else []
            if fixture and log.finished and self._visit:
                self._visit(fixture, log, grades)
            played = digest(log, grades, self._prices)
        self._known[name] = (stamp, played)
        return played

    def _changes(self, log: Log, fixture: Fixture) -> str:
        changes = differences(log.header, self.plan.set_up(fixture)[1], by_name=True)
        # Seeds and openings follow from the rest, so they are the cause only when nothing else is.
        causes = [change for change in changes if not change.startswith(("seed was", "opening was"))]
        return "; ".join((causes or changes)[:4])


class Reader(LogReader[Event]):
    def __init__(self, path: Path, plan: Plan, graded: bool = True, visit: Visit | None = None) -> None:
        super().__init__(path, plan, lambda: Event(plan), graded, visit)
