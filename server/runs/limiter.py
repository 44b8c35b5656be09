"""Deciding when a call may be made: each endpoint's concurrency and rate, and the spending limit."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, Protocol

from tokenbrawl.replays.records import Side
from tokenbrawl.replays.runs.ledger import LEDGER_FILE, Ledger
from tokenbrawl.replays.summary import dollars
from tokenbrawl.server.retry import Halted, RetryPolicy
from tokenbrawl.server.runs.config import RunEntrant

STALLED_AFTER = 60.0


class CallOutcome(NamedTuple):
    """How a call went. `cost` is None if it may have been billed an amount that nobody knows."""

    cost: float | None
    answered: bool = False
    limited: bool = False
    after: float | None = None
    probe: bool = False


class CallPermits(Protocol):
    async def acquire(self, entrant: int, most: float) -> int:
        """Wait for a permit for a call that can cost `most` dollars. Raises Halted if none will come."""

    def release(self, permit: int, outcome: CallOutcome) -> None: ...


@dataclass
class EndpointLimits:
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


class Limiter:
    def __init__(
        self,
        entrants: Sequence[tuple[RunEntrant, Side]],
        limit: float | None,
        retry_policy: RetryPolicy,
        ledger: Ledger | None = None,
        spent: float = 0,
    ) -> None:
        """`limit` and `spent` are in dollars. A `ledger` keeps a record of each priced call on disk."""
        self.limit, self.spent = limit, float(spent)
        """`spent` leaves out the calls in flight, and counts a call of unknown cost at its most."""
        self.all_costs_known = True
        self._refused_call = 0.0
        self.stopped = self.exhausted = False
        self.problem = ""
        self.failures = [0] * len(entrants)
        """Each entrant's suspended matches since it last answered."""
        self._ledger, self._retry_policy = ledger, retry_policy
        self._answered = [-math.inf] * len(entrants)
        self._calls: dict[int, _Call] = {}
        self._numbers, self._changed = count(), asyncio.Event()
        shared: dict[str, EndpointLimits] = {}
        self.endpoints = []
        for entrant, side in entrants:
            endpoint = shared.setdefault(side.get("endpoint", side["name"]), EndpointLimits())
            endpoint.window = endpoint.most = min(endpoint.most, entrant.max_concurrent or math.inf)
            endpoint.gap = max(endpoint.gap, 60 / (entrant.requests_per_minute or math.inf))
            self.endpoints.append(endpoint)

    @property
    def in_flight(self) -> int:
        return len(self._calls)

    def stalled(self) -> set[int]:
        """The entrants that have had a call out for a long time, and have answered none meanwhile."""
        since = asyncio.get_running_loop().time() - STALLED_AFTER
        calls = self._calls.values()
        return {call.entrant for call in calls if max(call.began, self._answered[call.entrant]) < since}

    def why_exhausted(self) -> str:
        return (
            f"{dollars(self.spent)} of {dollars(self.limit)} is spent, and the next call may not fit: "
            f"it could cost {dollars(self._refused_call)}."
        )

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
            self.exhausted, self._refused_call = True, most
            self._wake()
        if self.exhausted:
            raise Halted
        return fits

    async def acquire(self, entrant: int, most: float) -> int:
        endpoint, clock = self.endpoints[entrant], asyncio.get_running_loop().time
        async with endpoint.queue:
            while True:
                if self.stopped:
                    raise Halted
                pause = endpoint.opens - clock()
                if self._affordable(most) and pause <= 0 and endpoint.busy + 1 <= endpoint.window:
                    break
                with suppress(TimeoutError):
                    async with asyncio.timeout(pause if pause > 0 else None):
                        await self._changed.wait()
            try:
                entry = self._ledger.enter(most) if most and self._ledger else None
            except OSError as error:
                self.cannot_write(error)
                raise Halted from None
            endpoint.busy, endpoint.opens, permit = (
                endpoint.busy + 1,
                clock() + endpoint.gap,
                next(self._numbers),
            )
            self._calls[permit] = _Call(entrant, most, entry, clock())
            return permit

    def release(self, permit: int, outcome: CallOutcome) -> None:
        if (call := self._calls.pop(permit, None)) is None:
            return
        endpoint, now, retry_policy = (
            self.endpoints[call.entrant],
            asyncio.get_running_loop().time(),
            self._retry_policy,
        )
        # A wait too long to sit out ends that entrant's matches, and may be its model's quota alone.
        if outcome.limited and (outcome.after or 0) <= retry_policy.longest_retry_after:
            # Calls that were already out when the endpoint was slowed tell nothing new.
            if call.began > endpoint.slowed:
                endpoint.window, endpoint.slowed, endpoint.strikes = (
                    max(1, endpoint.busy / 2),
                    now,
                    endpoint.strikes + 1,
                )
            backoff = min(
                retry_policy.first_wait * 2 ** min(endpoint.strikes - 1, 30), retry_policy.longest_wait
            )
            wait = backoff if outcome.after is None else outcome.after
            endpoint.opens = max(endpoint.opens, now + wait)
        elif outcome.answered:
            endpoint.window, endpoint.strikes = min(endpoint.most, endpoint.window + 1 / endpoint.window), 0
            self.failures[call.entrant] = 0
            self._answered[call.entrant] = now
        endpoint.busy -= 1
        self.all_costs_known &= outcome.cost is not None
        self.spent += call.most if outcome.cost is None else outcome.cost
        try:
            if self._ledger and call.entry is not None and outcome.cost is not None:
                self._ledger.strike(call.entry, outcome.cost * outcome.probe)
        except OSError as error:
            self.cannot_write(error)
        self._wake()

    def cannot_write(self, error: OSError) -> None:
        self.problem = f"Cannot write {error.filename or LEDGER_FILE}: {error.strerror}."
        self.stop()
