"""Handing out a plan's matches until all are played or nothing more can be played."""

import asyncio
import sys
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any, Generic, Protocol

from tokenbrawl.replays.records import SCRIPTS
from tokenbrawl.replays.runs.folder import C, RunFolder
from tokenbrawl.replays.runs.schedule import MatchGroup, Schedule, ScheduledMatch
from tokenbrawl.server.costs import likely_cost
from tokenbrawl.server.runs.config import RunConfig
from tokenbrawl.server.runs.limiter import Limiter
from tokenbrawl.server.runs.local_executor import MatchReport
from tokenbrawl.server.runs.preparation import Examiner, Preparation

DOWN_AFTER = 3
"""Suspended matches, with no answer between them, after which an entrant is given no more in this run."""


Ready = Callable[[int, int], bool]
"""Whether an entrant that is playing so many matches can start another. If not, it may later."""


class Executor(Examiner, Protocol):
    """Whoever plays: this process, or a cluster."""

    free_slots: int
    batch: int

    async def play(self, scheduled_matches: Sequence[ScheduledMatch]) -> list[MatchReport]: ...

    def interrupt(self, tasks: Sequence[asyncio.Task[Any]]) -> None: ...

    async def close(self) -> None: ...


class Scheduler(Generic[C]):
    """Starts a plan's matches, as many at once as the limits allow, and takes in their results."""

    def __init__(self, config: RunConfig[Schedule], folder: RunFolder[C], limiter: Limiter) -> None:
        self._woken = asyncio.Event()
        self._ended: deque[asyncio.Task[list[MatchReport]]] = deque()
        self.folder, self.limiter = folder, limiter
        self.plan, self._concurrency = config.plan, config.concurrency
        self.problems: dict[int | None, str] = {}
        """The latest cause of a suspension, by the entrant at fault."""
        self.done = sum(group.done for group in folder.state.in_order())
        self.running: dict[asyncio.Task[list[MatchReport]], list[ScheduledMatch]] = {}
        self.fresh: Counter[bool] = Counter()
        """Matches finished in this run, by whether both players were instant."""
        self.preparation = Preparation(self.plan, folder, limiter, self._leave_out)
        self.stalled: set[int] = set()
        self._committed = 0.0
        self._instant = [side["kind"] in SCRIPTS for side in self.plan.entrants]
        self._likely: list[float] = []
        self._queues: dict[bool, deque[MatchGroup]] = {True: deque(), False: deque()}
        self._queued: set[Hashable] = set()
        self._next_slot: Counter[Hashable] = Counter()
        self._slots: Counter[bool] = Counter()
        self._loads: Counter[int] = Counter()

    def still_to_do(self) -> float | None:
        """The known matches that are left, over those that this run has finished. Slow ones set the pace."""
        left: Counter[bool] = Counter()
        for group in self.folder.state.in_order():
            left[self._all_instant(group.entrants)] += group.wanted(sys.maxsize) - group.done
        free = not left[False]
        return left[free] / self.fresh[free] if self.fresh[free] else None

    def interrupt(self) -> None:
        """Start nothing more. Called again, it abandons the replies in flight."""
        self.limiter.stop()
        if tasks := [*self.running, *set(self.preparation.tasks.values())]:
            self._executor.interrupt(tasks)
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    async def run(self, executor: Executor, probing: bool, ready: Ready | None) -> None:
        state, self._executor, self._ready = self.folder.state, executor, ready
        if probing and not state.finished:
            self.preparation.start_probes(executor)
        if not (state.finished or await self.preparation.settle_terms(executor)):
            return
        for probe in self.preparation.tasks.values():
            probe.add_done_callback(lambda _: self.wake())
        self._likely = [likely_cost(side) for side in self.plan.entrants]
        for group in state.in_order():
            self._enqueue(group)
        while True:
            for probe in self.preparation.tasks.values():
                if probe.done() and not probe.cancelled():
                    probe.result()
            # The matches of an endpoint that hangs give up their places.
            self.stalled = self.limiter.stalled()
            stuck = (
                sum(bool(self.stalled & {*job[0].sides}) for job in self.running.values())
                if self.stalled
                else 0
            )
            self._start_matches(free=False, slots=self._concurrency + stuck, size=1)
            self._start_matches(free=True, slots=self._executor.free_slots, size=self._executor.batch)
            if not (self.running or self.preparation.busy or self._waiting_for_an_entrant()):
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(0.5):
                    await self._woken.wait()
            self._woken.clear()
            while self._ended:
                scheduled_matches = self.running.pop(task := self._ended.popleft())
                self._count(scheduled_matches, -1)
                for scheduled, report in zip(
                    scheduled_matches, [] if task.cancelled() else task.result(), strict=False
                ):
                    self._take(scheduled, report)
            # A sequential test can end with matches still running ahead of it.
            if self.running and state.finished and not self.limiter.stopped:
                self.interrupt()

    def _waiting_for_an_entrant(self) -> bool:
        """Whether some group waits only for an entrant to be ready."""
        waiting = (group.entrants for queue in self._queues.values() for group in queue)
        failures = self.limiter.failures
        return not self.limiter.stopped and any(
            all(failures[entrant] < DOWN_AFTER for entrant in entrants) for entrants in waiting
        )

    def _end(self, task: asyncio.Task[list[MatchReport]]) -> None:
        self._ended.append(task)
        self.wake()

    def _leave_out(self, entrant: int, problem: str) -> None:
        self.limiter.failures[entrant] = DOWN_AFTER
        if problem:
            self.problems[entrant] = problem

    def _enqueue(self, group: MatchGroup) -> None:
        if group.key not in self._queued:
            self._queued.add(group.key)
            self._queues[self._all_instant(group.entrants)].append(group)

    def _all_instant(self, entrants: Sequence[int]) -> bool:
        return all(self._instant[entrant] for entrant in entrants)

    def _start_matches(self, free: bool, slots: int, size: int) -> None:
        while self._slots[free] < slots and not self.limiter.stopped:
            scheduled_matches: list[ScheduledMatch] = []
            while len(scheduled_matches) < size and (scheduled := self._next(self._queues[free])):
                scheduled_matches.append(scheduled)
            if not scheduled_matches:
                return
            self._count(scheduled_matches, 1)
            task = asyncio.create_task(self._executor.play(scheduled_matches))
            self.running[task] = scheduled_matches
            task.add_done_callback(self._end)

    def _count(self, scheduled_matches: list[ScheduledMatch], change: int) -> None:
        free = self._all_instant(scheduled_matches[0].sides)
        self._slots[free] += change
        for entrant in () if free else set(scheduled_matches[0].sides):
            self._loads[id(self.limiter.endpoints[entrant])] += change
            self._committed += change * self._likely[entrant]

    def _next(self, queue: deque[MatchGroup]) -> ScheduledMatch | None:
        """Groups take turns, a set at a time, so that standings are balanced at any moment."""
        limiter = self.limiter
        for _ in range(len(queue)):
            group = queue[0]
            key, entrants = group.key, group.entrants
            slot, wanted = self._next_slot[key], group.wanted(max(1, self._concurrency // 2))
            while slot in group.played and group.played[slot].score is not None:
                slot += 1
            self._next_slot[key] = slot
            if slot >= wanted or any(limiter.exhausted and self._likely[entrant] for entrant in entrants):
                self._queued.remove(queue.popleft().key)
            elif any(self._blocked(entrant) for entrant in entrants) or (
                slot % group.set_size == 0 and self._too_costly(group)
            ):
                queue.rotate(-1)
            else:
                self._next_slot[key] += 1
                if (slot + 1) % group.set_size == 0:
                    queue.rotate(-1)
                return group.scheduled(slot)
        return None

    def _too_costly(self, group: MatchGroup) -> bool:
        """Near the limit fewer matches are begun, so that the last of the money finishes some."""
        limit, wanted = self.limiter.limit, group.set_size * sum(self._likely[n] for n in group.entrants)
        if limit is None or not wanted or self._committed < 1e-12:
            return False
        return self.limiter.spent + self._committed + wanted > limit

    def _blocked(self, entrant: int) -> bool:
        """Matches that would only queue at a slow endpoint must leave room for those that can play."""
        endpoint = self.limiter.endpoints[entrant]
        load = self._loads[id(endpoint)]
        unready = self._ready is not None and not self._ready(entrant, load)
        unready |= entrant in self.stalled or self.preparation.holds(entrant)
        return unready or self.limiter.failures[entrant] >= DOWN_AFTER or load >= 2 * endpoint.most

    def _take(self, scheduled: ScheduledMatch, report: MatchReport) -> None:
        folder, group = self.folder, self.folder.state.group(scheduled.group)
        if report.played:
            folder.others.pop(scheduled.path, None)
            self.done += report.played.score is not None
            self.fresh[self._all_instant(scheduled.sides)] += report.played.score is not None
            for new in (*folder.state.add(scheduled, report.played), group):
                self._enqueue(new)
        if report.problem:
            self.problems[report.culprit] = report.problem
            if report.culprit is not None:
                self.limiter.failures[report.culprit] += 1
            elif not self.limiter.stopped:
                self.interrupt()
