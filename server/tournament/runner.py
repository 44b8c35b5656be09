"""Handing out a plan's matches until all are played or nothing more can be played."""

import asyncio
import gc
import sys
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, Protocol

from tokenbrawl.replays.records import SCRIPTS
from tokenbrawl.replays.tournament.folder import C, Folder
from tokenbrawl.replays.tournament.schedule import Fixture, Meeting, Schedule, Series
from tokenbrawl.server.bounds import likely_cost
from tokenbrawl.server.tournament.crew import Report
from tokenbrawl.server.tournament.file import Programme
from tokenbrawl.server.tournament.limits import Governor
from tokenbrawl.server.tournament.preparation import Examiner, Preparation

DOWN_AFTER = 3
"""Suspended matches, with no answer between them, after which an entrant is given no more in this run."""


Ready = Callable[[int, int], bool]
"""Whether an entrant that is playing so many matches can start another. If not, it may later."""


class Hands(Examiner, Protocol):
    """Whoever plays: this process, or a cluster."""

    free_slots: int
    batch: int

    async def play(self, fixtures: Sequence[Fixture]) -> list[Report]: ...

    def interrupt(self, tasks: Sequence[asyncio.Task[Any]]) -> None: ...

    async def close(self) -> None: ...


class Runner(Generic[C]):
    def __init__(
        self,
        programme: Programme[Schedule],
        folder: Folder[C],
        governor: Governor,
        hands: Hands,
        ready: Ready | None = None,
    ) -> None:
        self._ready, self._news = ready, asyncio.Event()
        self._ended: deque[asyncio.Task[list[Report]]] = deque()
        self.folder, self.governor, self._hands = folder, governor, hands
        self.plan, self._concurrency = programme.plan, programme.concurrency
        self.problems: dict[int | None, str] = {}
        """The latest cause of a suspension, by the entrant at fault."""
        self.notes: list[str] = []
        self.done = sum(series.done for series in folder.event.in_order())
        self.running: dict[asyncio.Task[list[Report]], list[Fixture]] = {}
        self.fresh: Counter[bool] = Counter()
        """Matches finished in this run, by whether both players were instant."""
        self.preparation = Preparation(
            self.plan, folder, governor, hands, lambda note: self.notes.append(note), self._leave_out
        )
        self.stalled: set[int] = set()
        self._committed = 0.0
        self._instant = [side["kind"] in SCRIPTS for side in self.plan.entrants]
        self._likely: list[float] = []
        self._queues: dict[bool, deque[Series]] = {True: deque(), False: deque()}
        self._queued: set[Meeting] = set()
        self._handed: Counter[Meeting] = Counter()
        self._slots: Counter[bool] = Counter()
        self._loads: Counter[int] = Counter()

    def still_to_do(self) -> float | None:
        """The known matches that are left, over those that this run has finished. Slow ones set the pace."""
        left: Counter[bool] = Counter()
        for series in self.folder.event.in_order():
            left[self._free(series.meeting)] += series.wanted(sys.maxsize) - series.done
        free = not left[False]
        return left[free] / self.fresh[free] if self.fresh[free] else None

    def interrupt(self) -> None:
        """Start nothing more. Called again, it abandons the replies in flight."""
        self.governor.stop()
        self._hands.interrupt([*self.running, *set(self.preparation.tasks.values())])
        self.nudge()

    def nudge(self) -> None:
        self._news.set()

    async def run(self, probing: bool = True) -> None:
        event = self.folder.event
        # What is loaded by now stays for good, and matches make many objects but few cycles.
        gc.freeze()
        gc.set_threshold(50_000, 5, 5)
        if probing and not event.finished:
            self.preparation.start_probes()
        if not (event.finished or await self.preparation.settle_terms()):
            return
        for probe in self.preparation.tasks.values():
            probe.add_done_callback(lambda _: self.nudge())
        self._likely = [likely_cost(side) for side in self.plan.entrants]
        for series in event.in_order():
            self._enqueue(series)
        while True:
            for probe in self.preparation.tasks.values():
                if probe.done() and not probe.cancelled():
                    probe.result()
            # The matches of an endpoint that hangs give up their places.
            self.stalled = self.governor.stalled()
            stuck = (
                sum(bool(self.stalled & {*job[0].sides}) for job in self.running.values())
                if self.stalled
                else 0
            )
            self._hand_out(free=False, slots=self._concurrency + stuck, size=1)
            self._hand_out(free=True, slots=self._hands.free_slots, size=self._hands.batch)
            if not (self.running or self.preparation.busy or self._expecting()):
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(0.5):
                    await self._news.wait()
            self._news.clear()
            while self._ended:
                fixtures = self.running.pop(task := self._ended.popleft())
                self._count(fixtures, -1)
                for fixture, report in zip(fixtures, [] if task.cancelled() else task.result(), strict=False):
                    self._take(fixture, report)
            # A sequential test can end with matches still running ahead of it.
            if self.running and event.finished and not self.governor.stopped:
                self.interrupt()

    def _expecting(self) -> bool:
        """Whether some meeting waits only for an entrant to be ready."""
        waiting = (series.meeting[2:] for queue in self._queues.values() for series in queue)
        failures = self.governor.failures
        return not self.governor.stopped and any(
            max(failures[a], failures[b]) < DOWN_AFTER for a, b in waiting
        )

    def _end(self, task: asyncio.Task[list[Report]]) -> None:
        self._ended.append(task)
        self.nudge()

    def _leave_out(self, entrant: int, problem: str) -> None:
        self.governor.failures[entrant] = DOWN_AFTER
        if problem:
            self.problems[entrant] = problem

    def _enqueue(self, series: Series) -> None:
        if series.meeting not in self._queued:
            self._queued.add(series.meeting)
            self._queues[self._free(series.meeting)].append(series)

    def _free(self, meeting: Meeting) -> bool:
        return self._instant[meeting.a] and self._instant[meeting.b]

    def _hand_out(self, free: bool, slots: int, size: int) -> None:
        while self._slots[free] < slots and not self.governor.stopped:
            fixtures: list[Fixture] = []
            while len(fixtures) < size and (fixture := self._next(self._queues[free])):
                fixtures.append(fixture)
            if not fixtures:
                return
            self._count(fixtures, 1)
            task = asyncio.create_task(self._hands.play(fixtures))
            self.running[task] = fixtures
            task.add_done_callback(self._end)

    def _count(self, fixtures: list[Fixture], change: int) -> None:
        free = self._free(fixtures[0].meeting)
        self._slots[free] += change
        for entrant in () if free else set(fixtures[0].sides):
            self._loads[id(self.governor.lanes[entrant])] += change
            self._committed += change * self._likely[entrant]

    def _next(self, queue: deque[Series]) -> Fixture | None:
        """Meetings take turns by the pair, so that standings are balanced at any moment."""
        governor = self.governor
        for _ in range(len(queue)):
            series = queue[0]
            meeting, entrants = series.meeting, series.meeting[2:]
            slot, wanted = self._handed[meeting], series.wanted(max(1, self._concurrency // 2))
            while slot in series.played and series.played[slot].score is not None:
                slot += 1
            self._handed[meeting] = slot
            if slot >= wanted or any(governor.exhausted and self._likely[entrant] for entrant in entrants):
                self._queued.remove(queue.popleft().meeting)
            elif any(self._blocked(entrant) for entrant in entrants) or (
                slot % 2 == 0 and self._dear(meeting)
            ):
                queue.rotate(-1)
            else:
                self._handed[meeting] += 1
                queue.rotate(-(slot % 2))
                return series.fixture(slot)
        return None

    def _dear(self, meeting: Meeting) -> bool:
        """Near the limit fewer pairs are begun, so that the last of the money finishes some."""
        limit, wanted = self.governor.limit, 2 * (self._likely[meeting.a] + self._likely[meeting.b])
        if limit is None or not wanted or self._committed < 1e-12:
            return False
        return self.governor.spent + self._committed + wanted > limit

    def _blocked(self, entrant: int) -> bool:
        """Matches that would only queue at a slow endpoint must leave room for those that can play."""
        lane = self.governor.lanes[entrant]
        load = self._loads[id(lane)]
        unready = self._ready is not None and not self._ready(entrant, load)
        unready |= entrant in self.stalled or self.preparation.holds(entrant)
        return unready or self.governor.failures[entrant] >= DOWN_AFTER or load >= 2 * lane.most

    def _take(self, fixture: Fixture, report: Report) -> None:
        folder, series = self.folder, self.folder.event.series(fixture.meeting)
        if report.played:
            folder.others.pop(fixture.path, None)
            self.done += report.played.score is not None
            self.fresh[self._free(fixture.meeting)] += report.played.score is not None
            for new in (*folder.event.add(fixture, report.played), series):
                self._enqueue(new)
        if report.problem:
            self.problems[report.culprit] = report.problem
            if report.culprit is not None:
                self.governor.failures[report.culprit] += 1
            elif not self.governor.stopped:
                self.interrupt()
