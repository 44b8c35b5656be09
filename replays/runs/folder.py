"""Reading a tournament's or a bench's folder. Every log is replayed and held against the plan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from tokenbrawl.replays.calibration import CALIBRATION_FOLDER, CALIBRATION_SUFFIX
from tokenbrawl.replays.frames import LogError, Scanner
from tokenbrawl.replays.grades import Grade, grade
from tokenbrawl.replays.log import Log, replay_file
from tokenbrawl.replays.runs.ledger import Ledger
from tokenbrawl.replays.runs.match_summary import MatchSummary, summarise_match
from tokenbrawl.replays.runs.schedule import RunState, Schedule, ScheduledMatch
from tokenbrawl.replays.writer import differences
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.solving import TooLarge, watcher

C = TypeVar("C", bound=RunState, covariant=True)
Visit = Callable[[ScheduledMatch, Log, Sequence[Grade]], None]
"""Sees each finished match that counts."""


class VerificationFailed(LogError):
    """Some logs in a folder are damaged, or are not the matches that its plan describes."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__(
            f"Nothing was rated, since logs failed ({len(problems):,}). "
            "Move them out of the folder and run the command that made it again to replay those matches."
        )
        self.problems = problems
        self.__notes__ = problems[:10]


def gradable(game: Game[Any]) -> bool:
    try:
        game.solver().assess([])
    except TooLarge:
        return False
    return True


def _problem(path: Path, error: OSError | LogError) -> str:
    return f"{path}: {error.strerror}." if isinstance(error, OSError) else str(error)


@dataclass(frozen=True)
class RunFolder(Generic[C]):
    path: Path
    state: C
    ledger: Ledger
    others: dict[str, MatchSummary] = field(default_factory=dict)
    """Logs that the plan has no place for. They were paid for all the same."""
    damaged: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    """Logs that are sound, but not the match that the plan has in their place."""
    calibrations: list[MatchSummary] = field(default_factory=list)

    def read_calibrations(self) -> None:
        """Replay the logs that calibration has made, for what they cost."""
        self.calibrations.clear()
        for path in sorted((self.path / CALIBRATION_FOLDER).glob(f"*{CALIBRATION_SUFFIX}")):
            try:
                with path.open("rb") as file:
                    if log := replay_file(file, path, Scanner()):
                        self.calibrations.append(summarise_match(log))
            except (OSError, LogError) as error:
                self.damaged.append(_problem(path, error))

    def logs(self) -> list[MatchSummary]:
        own = [played for group in self.state.in_order() for played in group.played.values()]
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


class FolderReader(Generic[C]):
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
        self._known: dict[str, tuple[tuple[int, int], MatchSummary | None]] = {}

    def read_verified(self) -> RunFolder[C]:
        """Read the folder. Raises VerificationFailed unless every log is sound and as planned."""
        folder = self.read()
        if problems := folder.damaged + folder.changed:
            raise VerificationFailed(problems)
        return folder

    def read(self) -> RunFolder[C]:
        path = self._path
        folder = RunFolder(path, self._begin(), Ledger.read(path))
        folder.read_calibrations()
        unread = {log.relative_to(path).as_posix() for log in (path / "matches").rglob("*.tbr")}
        if not unread:
            return folder
        self._graded = self._graded and gradable(self.plan.make_game())
        total, groups = len(unread), list(folder.state.in_order())
        with watcher.get().task(f"Verifying {total:,} logs{self._whose}") as advance:
            for group in groups:
                slot = 0
                while slot < group.wanted() and unread:
                    scheduled, slot = group.scheduled(slot), slot + 1
                    if scheduled.path in unread:
                        unread.remove(scheduled.path)
                        advance(1 - len(unread) / total)
                        if played := self._played(folder, scheduled.path, scheduled):
                            groups += folder.state.add(scheduled, played)
            for name in sorted(unread):
                if played := self._played(folder, name, None):
                    folder.others[name] = played
        return folder

    def _played(
        self, folder: RunFolder[C], name: str, scheduled: ScheduledMatch | None
    ) -> MatchSummary | None:
        path = self._path / name
        try:
            status = path.stat()
            stamp = (status.st_mtime_ns, status.st_size if scheduled else -status.st_size)
            if name in self._known and self._known[name][0] == stamp:
                return self._known[name][1]
            with path.open("rb") as file:
                log = replay_file(file, path, Scanner())
        except (OSError, LogError) as error:
            folder.damaged.append(_problem(path, error))
            return None
        played = None
        if log is not None and log.match.answered:
            if scheduled and (changes := self._changes(log, scheduled)):
                folder.changed.append(f"{path} was played under other settings: {changes}.")
                return None
            grades = grade(log.match) if scheduled and log.finished and self._graded else []
            if scheduled and log.finished and self._visit:
                self._visit(scheduled, log, grades)
            played = summarise_match(log, grades, self._prices)
        self._known[name] = (stamp, played)
        return played

    def _changes(self, log: Log, scheduled: ScheduledMatch) -> str:
        changes = differences(log.header, self.plan.set_up(scheduled)[1], by_name=True)
        # Seeds and openings follow from the rest, so they are the cause only when nothing else is.
        causes = [change for change in changes if not change.startswith(("seed was", "opening was"))]
        return "; ".join((causes or changes)[:4])
