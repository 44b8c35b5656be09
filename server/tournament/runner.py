"""Handing out a plan's matches until all are played or nothing more can be played."""

import asyncio
import gc
import json
import sys
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, Protocol

from tokenbrawl.replays.records import SCRIPTS, Side
from tokenbrawl.replays.tournament.folder import C, Folder
from tokenbrawl.replays.tournament.schedule import Fixture, Meeting, Schedule, Series
from tokenbrawl.server.bounds import likely_cost
from tokenbrawl.server.tournament.crew import Report
from tokenbrawl.server.tournament.file import Programme
from tokenbrawl.server.tournament.limits import Governor

DOWN_AFTER = 3
"""Suspended matches, with no answer between them, after which an entrant is given no more in this run."""


Ready = Callable[[int, int], bool]
"""Whether an entrant that is playing so many matches can start another. If not, it may later."""


class Hands(Protocol):
    """Whoever plays: this process, or a cluster."""

    free_slots: int
    batch: int

    async def probe(self, entrant: int) -> dict[str, Any] | str: ...

    async def play(self, fixtures: Sequence[Fixture]) -> list[Report]: ...

    def interrupt(self, tasks: Sequence[asyncio.Task[Any]]) -> None: ...

    async def close(self) -> None: ...


def model_of(side: Side) -> str:
    """The same for entrants that differ only in name, bank, pacing or price."""
    keys = ("provider", "model", "endpoint", "params", "overrides")
    return json.dumps({key: side.get(key) for key in keys if key in side}, sort_keys=True)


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
        self._probes: dict[int, asyncio.Task[None]] = {}
        self.stalled: set[int] = set()
        self._committed = 0.0
        self._instant = [side["kind"] in SCRIPTS for side in self.plan.entrants]
        self._likely = [likely_cost(side) for side in self.plan.entrants]
        self._queues: dict[bool, deque[Series]] = {True: deque(), False: deque()}
        self._queued: set[Meeting] = set()
        self._handed: Counter[Meeting] = Counter()
        self._slots: Counter[bool] = Counter()
        self._loads: Counter[int] = Counter()

    @property
    def probing(self) -> bool:
        return not all(task.done() for task in self._probes.values())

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
        self._hands.interrupt([*self.running, *set(self._probes.values())])
        self.nudge()

    def nudge(self) -> None:
        self._news.set()

    async def run(self, probing: bool = True) -> None:
        event = self.folder.event
        # What is loaded by now stays for good, and matches make many objects but few cycles.
        gc.freeze()
        gc.set_threshold(50_000, 5, 5)
        if probing and not event.finished:
            self._start_probes()
        for series in event.in_order():
            self._enqueue(series)
        while True:
            for probe in self._probes.values():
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
            if not (self.running or self.probing or self._expecting()):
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

    def _start_probes(self) -> None:
        models: dict[str, list[int]] = {}
        for entrant, side in enumerate(self.plan.entrants):
            if side["kind"] == "model":
                models.setdefault(model_of(side), []).append(entrant)
        for model, entrants in models.items():
            task = asyncio.create_task(self._probe(model, entrants))
            task.add_done_callback(lambda _: self.nudge())
            self._probes |= dict.fromkeys(entrants, task)

    async def _probe(self, model: str, entrants: list[int]) -> None:
        def failures(report: dict[str, Any]) -> list[str]:
            # A model that cannot act in Reflex Mode may still play. That is a result, not a fault.
            return [c["detail"] for c in report["checks"] if c["status"] == "fail" and c["check"] != "reflex"]

        ledger, name = self.folder.ledger, self.plan.names[entrants[0]]
        if model in ledger.probes and not failures(ledger.probes[model]):
            return
        report = await self._hands.probe(entrants[0])
        if isinstance(report, dict) and report["calls"]:
            try:
                ledger.probed(model, report)
            except OSError as error:
                self.governor.cannot_write(error)
        if isinstance(report, dict) and not failures(report):
            banked = any(self.plan.entrants[entrant]["bank"] is not None for entrant in entrants)
            doubts = [
                c for c in report["checks"] if c["status"] != "pass" and (banked or c["check"] != "reflex")
            ]
            self.notes += [f"{name} plays on, though its probe found: {c['detail']}." for c in doubts]
            return
        for entrant in entrants:
            self.governor.failures[entrant] = DOWN_AFTER
            if cause := report if isinstance(report, str) else failures(report)[0]:
                self.problems[entrant] = f"{self.plan.names[entrant]} failed its probe: {cause}"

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
        unready |= entrant in self.stalled or (entrant in self._probes and not self._probes[entrant].done())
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
