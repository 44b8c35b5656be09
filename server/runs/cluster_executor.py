"""Playing matches on a dask.distributed cluster. Workers ask this process for leave before every call.

A request travels as a worker's event, and its answer as a function run on that worker.
"""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Coroutine, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple
from uuid import uuid4

from distributed import Client, KilledWorker, LocalCluster, get_worker, secede

from tokenbrawl.replays.records import SCRIPTS, program_version
from tokenbrawl.replays.runs.schedule import Schedule, ScheduledMatch
from tokenbrawl.server.calibration import Measured
from tokenbrawl.server.retry import Halted, RetryPolicy
from tokenbrawl.server.runs.config import RunConfig
from tokenbrawl.server.runs.limiter import CallOutcome, Limiter
from tokenbrawl.server.runs.local_executor import LocalExecutor, MatchReport
from tokenbrawl.sim.errors import InputError

_PULSE, _ORPHANED_AFTER = 2, 30
_RUN_FILE = ".run"
Method = Literal["probe", "calibrate", "play"]
"""The method of `LocalExecutor` that a task runs on a worker."""


class _Brief(NamedTuple):
    run: str
    config: RunConfig[Schedule]
    folder: Path
    retry_policy: RetryPolicy


# On a worker: the requests that await an answer, and when each run was last heard from.
_asked: dict[str, Future[int | None]] = {}
_heard: dict[str, float] = {}
_starting = threading.Lock()


def _answer(request: str, permit: int | None) -> None:
    if waiting := _asked.pop(request, None):
        waiting.set_result(permit)


def _pulse(run: str) -> None:
    _heard[run] = time.monotonic()


def _is_current(brief: _Brief) -> bool:
    try:
        return (brief.folder / _RUN_FILE).read_text(encoding="ascii") == brief.run
    except OSError:
        return False


class _Remote:
    """A worker's way to the limits."""

    def __init__(self, brief: _Brief, job: str) -> None:
        self._brief, self._job, self._attempt, self._worker = brief, job, uuid4().hex, get_worker()
        self._send("start")

    def _send(self, kind: str, *details: Any) -> None:
        self._worker.log_event(self._brief.run, [kind, self._job, self._attempt, *details])

    async def acquire(self, entrant: int, most: float) -> int:
        request, began = uuid4().hex, time.monotonic()
        answer = asyncio.wrap_future(_asked.setdefault(request, Future()))
        self._send("acquire", self._worker.address, request, entrant, most)
        while not (await asyncio.wait([answer], timeout=1))[0]:
            # A coordinator that has died gives no leave, and the log must be freed for the next.
            silent = time.monotonic() - max(began, _heard.get(self._brief.run, 0))
            if silent > _ORPHANED_AFTER or not _is_current(self._brief):
                _asked.pop(request, None)
                raise Halted
        if (permit := answer.result()) is None:
            raise Halted
        return permit

    def release(self, permit: int, outcome: CallOutcome) -> None:
        self._send("release", permit, list(outcome))


def _failed(method: Method, problem: str) -> str | list[MatchReport]:
    return [MatchReport(None, problem)] if method == "play" else problem


def _work(brief: _Brief, job: str, version: str, method: Method, argument: Any, waits: bool) -> Any:
    """Probe or calibrate an entrant, or play fixtures. Run again, it resumes from the logs."""

    async def work() -> Any:
        with _starting:  # The first task loads the solution for all.
            executor = LocalExecutor(brief.config, brief.folder, _Remote(brief, job), brief.retry_policy)
        try:
            return await getattr(executor, method)(argument)
        finally:
            await executor.close()

    problem = ""
    if version != program_version():
        problem = f"A worker has Tokenbrawl {program_version()}, not {version}. Install the same everywhere."
    elif not _is_current(brief):
        problem = f"A worker does not see this run's {brief.folder}. It must be shared, under that same path."
    if problem:
        return _failed(method, problem)
    if waits:
        secede()  # Waiting for a provider needs no core.
    return asyncio.run(work())


@dataclass
class _Job:
    attempt: str = ""
    permits: set[int] = field(default_factory=set)
    asking: set[asyncio.Task[None]] = field(default_factory=set)
    settled: asyncio.Event = field(default_factory=asyncio.Event)


class ClusterExecutor:
    batch = 200

    def __init__(
        self, config: RunConfig[Schedule], folder: Path, limiter: Limiter, retry_policy: RetryPolicy
    ) -> None:
        self._brief, self._limiter = _Brief(uuid4().hex, config, folder.resolve(), retry_policy), limiter
        self._jobs: dict[str, _Job] = {}
        self._exit, self._interrupted, self.free_slots = AsyncExitStack(), False, 2

    async def connect(self, address: str) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        (self._brief.folder / _RUN_FILE).write_text(self._brief.run, encoding="ascii")
        self._exit.callback((self._brief.folder / _RUN_FILE).unlink, missing_ok=True)
        target: Any = address
        try:
            if address == "local":
                target = await self._exit.enter_async_context(_local())
            self._client = await self._exit.enter_async_context(
                Client(target, asynchronous=True, set_as_default=False, timeout=15)
            )
            await self._client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"Cannot use a cluster at {address}: {error}.") from None
        self._client.subscribe_topic(self._brief.run, self._hear)
        self._exit.callback(asyncio.create_task(self._keep_up()).cancel)

    async def _keep_up(self) -> None:
        while True:
            with suppress(Exception):
                await self._client.run(_pulse, self._brief.run, on_error="ignore")
                self.free_slots = max(2, 2 * sum((await self._client.nthreads()).values()))
            await asyncio.sleep(_PULSE)

    def _hear(self, event: tuple[float, list[Any]]) -> None:
        kind, name, attempt, *details = event[1]
        job = self._jobs.get(name)
        if job and kind == "start":
            self._write_off(job)
            job.attempt = attempt
        elif kind == "acquire":
            task = asyncio.create_task(self._grant(job if job and job.attempt == attempt else None, *details))
            asking = (job or _Job()).asking
            asking.add(task)
            task.add_done_callback(asking.discard)
        elif kind == "release":
            self._limiter.release(details[0], CallOutcome(*details[1]))
            if job:
                job.permits.discard(details[0])
                job.settled.set()

    def _write_off(self, job: _Job) -> None:
        """The calls of an attempt that has gone count at the most that they could cost."""
        for task in job.asking:
            task.cancel()
        while job.permits:
            self._limiter.release(job.permits.pop(), CallOutcome(None))

    async def _grant(self, job: _Job | None, worker: str, request: str, entrant: int, most: float) -> None:
        permit = None
        with suppress(Halted, asyncio.CancelledError):
            if job:
                permit = await self._limiter.acquire(entrant, most)
                job.permits.add(permit)
        with suppress(Exception):  # A worker that has died is dealt with when its task runs again.
            await self._client.run(_answer, request, permit, workers=[worker], on_error="ignore")

    async def _submit(self, method: Method, argument: Any, waits: bool) -> Any:
        name = f"tokenbrawl-{uuid4().hex}"
        job = self._jobs[name] = _Job()
        try:
            future = self._client.submit(_Task(self._brief, name, method, argument, waits), key=name)
            result = await future
            # The last release comes by another road than the result, and may be behind it.
            with suppress(TimeoutError):
                async with asyncio.timeout(10):
                    while job.permits:
                        job.settled.clear()
                        await job.settled.wait()
            return result
        except (Exception, asyncio.CancelledError) as error:
            cause = (
                "its workers kept dying"
                if isinstance(error, KilledWorker)
                else f"{type(error).__name__}: {error}"
            )
            problem = "" if self._interrupted else f"The cluster could not play a match: {cause[:300]}."
            return _failed(method, problem)
        finally:
            self._write_off(self._jobs.pop(name))

    def probe(self, entrant: int) -> Coroutine[Any, Any, dict[str, Any] | str]:
        return self._submit("probe", entrant, True)

    def calibrate(self, entrant: int) -> Coroutine[Any, Any, Measured | str]:
        return self._submit("calibrate", entrant, True)

    def play(self, scheduled_matches: Sequence[ScheduledMatch]) -> Coroutine[Any, Any, list[MatchReport]]:
        sides = self._brief.config.plan.entrants
        return self._submit(
            "play",
            list(scheduled_matches),
            any(sides[n]["kind"] not in SCRIPTS for n in scheduled_matches[0].sides),
        )

    def interrupt(self, tasks: Sequence[asyncio.Task[Any]]) -> None:
        """Workers stop by themselves once they are refused leave. A second time, they are not waited for."""
        for task in tasks if self._interrupted else ():
            task.cancel()
        self._interrupted = True

    async def close(self) -> None:
        await self._exit.aclose()


@dataclass
class _Task:
    """Dask would look inside plain arguments, and take their tuples apart."""

    brief: _Brief
    name: str
    method: Method
    argument: Any
    waits: bool
    version: str = field(default_factory=program_version)

    def __call__(self) -> Any:
        return _work(self.brief, self.name, self.version, self.method, self.argument, self.waits)


def dask_setup(worker: object) -> None:
    """Run in each local worker. Ctrl-C reaches all of a terminal's processes, and this one must log on."""
    if hasattr(os, "setpgid"):
        os.setpgid(0, 0)


def _local() -> Any:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return LocalCluster(
        n_workers=cores,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        preload=[__name__],
        silence_logs=logging.CRITICAL,
        memory_limit=0,
        asynchronous=True,
    )
