"""Leave to make a call: each endpoint's concurrency and rate, and the spending limit."""

import asyncio
import math
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, Protocol

from tokenbrawl.replays.tournament.ledger import Ledger
from tokenbrawl.replays.tournament.schedule import Schedule
from tokenbrawl.server.retry import Halted, Patience
from tokenbrawl.server.tournament.file import Programme

STALLED_AFTER = 60.0


class Outcome(NamedTuple):
    """How a call went. `cost` is None if it may have been billed an amount that nobody knows."""

    cost: float | None
    answered: bool = False
    limited: bool = False
    after: float | None = None
    probe: bool = False


class Permits(Protocol):
    async def acquire(self, entrant: int, most: float) -> int:
        """Wait for leave to make a call that can cost so much. Raises Halted if none will be given."""

    def release(self, permit: int, outcome: Outcome) -> None: ...


@dataclass
class Lane:
    """One endpoint. `window` halves on a 429, and creeps back up to `most` with each answer."""

    most: float = math.inf
    gap: float = 0
    window: float = math.inf
    busy: int = 0
    opens: float = 0
    slowed: float = -math.inf
    strikes: int = 0
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)


class _Call(NamedTuple):
    entrant: int
    most: float
    entry: int | None
    began: float


class Governor:
    def __init__(
        self, programme: Programme[Schedule], ledger: Ledger, spent: float, patience: Patience
    ) -> None:
        self.limit, self.spent = programme.max_cost, spent
        """`spent` leaves out the calls in flight."""
        self.stopped = self.exhausted = False
        self.problem = ""
        self.failures = [0] * len(programme.entrants)
        """Each entrant's suspended matches since it last answered."""
        self._ledger, self._patience = ledger, patience
        self._answered = [-math.inf] * len(programme.entrants)
        self._calls: dict[int, _Call] = {}
        self._numbers, self._changed = count(), asyncio.Event()
        shared: dict[str, Lane] = {}
        self.lanes = []
        for entrant, side in zip(programme.entrants, programme.plan.entrants, strict=True):
            lane = shared.setdefault(side.get("endpoint", side["name"]), Lane())
            lane.window = lane.most = min(lane.most, entrant.max_concurrent or math.inf)
            lane.gap = max(lane.gap, 60 / (entrant.requests_per_minute or math.inf))
            self.lanes.append(lane)

    @property
    def in_flight(self) -> int:
        return len(self._calls)

    def stalled(self) -> set[int]:
        """The entrants that have had a call out for a long time, and have answered none meanwhile."""
        since = asyncio.get_running_loop().time() - STALLED_AFTER
        calls = self._calls.values()
        return {call.entrant for call in calls if max(call.began, self._answered[call.entrant]) < since}

    def stop(self) -> None:
        self.stopped = True
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _affordable(self, most: float) -> bool:
        if not most or self.limit is None:
            return True
        reserved = sum(call.most for call in self._calls.values())
        fits = self.spent + reserved + most <= self.limit
        if not fits and not reserved:
            self.exhausted = True
            self._wake()
        if self.exhausted:
            raise Halted
        return fits

    async def acquire(self, entrant: int, most: float) -> int:
        lane, clock = self.lanes[entrant], asyncio.get_running_loop().time
        async with lane.queue:
            while True:
                if self.stopped:
                    raise Halted
                pause = lane.opens - clock()
                if self._affordable(most) and pause <= 0 and lane.busy + 1 <= lane.window:
                    break
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause if pause > 0 else None):
                        await self._changed.wait()
            try:
                entry = self._ledger.enter(most) if most else None
            except OSError as error:
                self.cannot_write(error)
                raise Halted from None
            lane.busy, lane.opens, permit = lane.busy + 1, clock() + lane.gap, next(self._numbers)
            self._calls[permit] = _Call(entrant, most, entry, clock())
            return permit

    def release(self, permit: int, outcome: Outcome) -> None:
        if (call := self._calls.pop(permit, None)) is None:
            return
        lane, now, patience = self.lanes[call.entrant], asyncio.get_running_loop().time(), self._patience
        # A wait too long to sit out ends that entrant's matches, and may be its model's quota alone.
        if outcome.limited and (outcome.after or 0) <= patience.longest_retry_after:
            # Calls that were already out when the lane slowed tell nothing new.
            if call.began > lane.slowed:
                lane.window, lane.slowed, lane.strikes = max(1, lane.busy / 2), now, lane.strikes + 1
            backoff = min(patience.first_wait * 2 ** min(lane.strikes - 1, 30), patience.longest_wait)
            wait = backoff if outcome.after is None else outcome.after
            lane.opens = max(lane.opens, now + wait)
        elif outcome.answered:
            lane.window, lane.strikes = min(lane.most, lane.window + 1 / lane.window), 0
            self.failures[call.entrant] = 0
            self._answered[call.entrant] = now
        lane.busy -= 1
        self.spent += call.most if outcome.cost is None else outcome.cost
        try:
            if call.entry is not None and outcome.cost is not None:
                self._ledger.strike(call.entry, outcome.cost * outcome.probe)
        except OSError as error:
            self.cannot_write(error)
        self._wake()

    def cannot_write(self, error: OSError) -> None:
        self.problem = f"Cannot write {self._ledger.path}: {error.strerror}."
        self.stop()
