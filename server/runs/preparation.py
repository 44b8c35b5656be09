"""What a run finds out about its entrants before they play: probes, and calibration."""

import asyncio
import json
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, Protocol

from tokenbrawl.replays import records
from tokenbrawl.replays.calibration import cannot_stop_thinking, needs_calibration
from tokenbrawl.replays.records import Side
from tokenbrawl.replays.runs.folder import RunFolder
from tokenbrawl.replays.runs.schedule import RunState, Schedule
from tokenbrawl.server.calibration import Measured, calibration_name, share_reflex_bot
from tokenbrawl.server.probe import found_endless_thinking
from tokenbrawl.server.runs.limiter import Limiter
from tokenbrawl.sim.bank import INSTINCT_CAP
from tokenbrawl.sim.solving import watcher

_PAID = ("model", "custom")


class Examiner(Protocol):
    """Whoever makes the calls. Each method returns its findings, or why there are none."""

    async def probe(self, entrant: int) -> dict[str, Any] | str: ...

    async def calibrate(self, entrant: int) -> Measured | str: ...


def model_of(side: Side) -> str:
    """The same for entrants that differ only in name, bank, pacing or price."""
    keys = ("provider", "model", "endpoint", "params", "overrides")
    return json.dumps({key: side.get(key) for key in keys if key in side}, sort_keys=True)


def _failures(report: dict[str, Any]) -> list[str]:
    # A model that cannot act in Reflex Mode may still play. That is a result, not a fault.
    return [c["detail"] for c in report["checks"] if c["status"] == "fail" and c["check"] != "reflex"]


class Preparation:
    """A run's probes and calibrations. `leave_out` is told of an entrant that cannot play, and why."""

    def __init__(
        self,
        plan: Schedule,
        folder: RunFolder[RunState],
        limiter: Limiter,
        leave_out: Callable[[int, str], None],
    ) -> None:
        self._plan, self._folder, self._limiter = plan, folder, limiter
        self._say, self._leave_out = watcher.get().warn, leave_out
        self._failed: set[int] = set()
        self.tasks: dict[int, asyncio.Task[None]] = {}
        """By entrant, its latest probe or calibration. Entrants of one model share one."""
        self.doing = "probing the models"

    @property
    def busy(self) -> bool:
        return not all(task.done() for task in self.tasks.values())

    def holds(self, entrant: int) -> bool:
        return entrant in self.tasks and not self.tasks[entrant].done()

    def start_probes(self, examiner: Examiner) -> None:
        models = [
            (n, model_of(side)) for n, side in enumerate(self._plan.entrants) if side["kind"] == "model"
        ]
        self._start(models, partial(self._probe, examiner))

    def _start(
        self, keyed: list[tuple[int, str]], work: Callable[[list[int]], Coroutine[Any, Any, None]]
    ) -> None:
        groups: dict[str, list[int]] = {}
        for entrant, key in keyed:
            groups.setdefault(key, []).append(entrant)
        for entrants in groups.values():
            self.tasks |= dict.fromkeys(entrants, asyncio.create_task(work(entrants)))

    async def _finish(self) -> None:
        for task in (await asyncio.wait(self.tasks.values()))[0] if self.tasks else ():
            if not task.cancelled():
                task.result()

    def _fail(self, entrants: list[int], cause: Callable[[str], str]) -> None:
        self._failed.update(entrants)
        for entrant in entrants:
            self._leave_out(entrant, cause(self._plan.names[entrant]))

    async def _probe(self, examiner: Examiner, entrants: list[int]) -> None:
        sides, ledger = [self._plan.entrants[entrant] for entrant in entrants], self._folder.ledger
        model = model_of(sides[0])
        if model in ledger.probes and not _failures(ledger.probes[model]):
            return
        report = await examiner.probe(entrants[0])
        if isinstance(report, dict) and report["calls"]:
            try:
                ledger.probed(model, report)
            except OSError as error:
                self._limiter.cannot_write(error)
        if isinstance(report, str) or _failures(report):
            cause = report if isinstance(report, str) else _failures(report)[0]
            self._fail(entrants, lambda name: cause and f"{name} failed its probe: {cause}")
            return
        # The probe's calls have one reply a decision, so under `ask` only its check of metering applies.
        single = [side for side in sides if side["pacing"] != "ask"]
        in_reflex = any(side["bank"] is not None and "reflex" not in side for side in single)
        for check in report["checks"]:
            if check["status"] != "pass" and {"reflex": in_reflex, "format": single}.get(
                check["check"], True
            ):
                self._say(f"{sides[0]['name']} plays on, though its probe found: {check['detail']}.")

    async def settle_terms(self, examiner: Examiner) -> bool:
        """Under `ask`, complete every entrant's terms before any match. Returns whether matches may begin."""
        plan, folder = self._plan, self._folder
        asking = {n: s for n, s in enumerate(plan.entrants) if s["pacing"] == "ask" and s["kind"] in _PAID}
        if not asking:
            return True
        await self._finish()
        game, prompt = plan.make_game(), plan.calibration_prompt
        if not self._limiter.stopped:
            self.doing = "calibrating"
            unsized = [n for n, side in asking.items() if needs_calibration(side) and n not in self._failed]
            self._start(
                [(n, calibration_name(asking[n], game, prompt)) for n in unsized],
                partial(self._calibrate, examiner),
            )
            await self._finish()
            folder.read_calibrations()
        # Until all are measured it is not known whether Reflex Mode needs a bot, which all must agree on.
        if self._limiter.stopped or (self._failed & asking.keys() and not folder.logs()):
            return False
        self._allow_for_endless_thinking(asking)
        try:
            plan.save(folder.path)
        except OSError as error:
            self._limiter.cannot_write(error)
        return True

    async def _calibrate(self, examiner: Examiner, entrants: list[int]) -> None:
        found = await examiner.calibrate(entrants[0])
        if isinstance(found, str):
            problem = found
            self._fail(entrants, lambda _: problem)
            return
        for entrant in entrants:
            self._say(found.apply_to(self._plan.entrants[entrant], self._plan.make_game()))
            found = found.already_paid_for()

    def _allow_for_endless_thinking(self, asking: dict[int, Side]) -> None:
        """Give a model that cannot stop thinking room for an instinct, and everyone a bot for Reflex Mode."""
        event, probes, endless = self._folder.state, self._folder.ledger.probes, []
        begun = {entrant for group in event.in_order() if group.played for entrant in group.entrants}
        # Logs outside this run's plan, such as a bench's other tasks, may be anyone's.
        if self._folder.others:
            begun = set(range(len(self._plan.entrants)))
        for entrant, side in asking.items():
            if "thoughts" in side:
                endless += [side] if cannot_stop_thinking(side) else []
            elif model_of(side) in probes and found_endless_thinking(probes[model_of(side)]):
                endless.append(side)
                if entrant not in begun:
                    side["instinct_cap"] = max(INSTINCT_CAP, records.budget(side).typical_thought)
        sides = [side.copy() for side in self._plan.entrants]
        if notice := share_reflex_bot(sides, endless):
            changed = {n for n, side in enumerate(sides) if side != self._plan.entrants[n]}
            if changed & begun:
                self._say(
                    f"{endless[0]['name']} cannot stop thinking, so it will not act in Reflex Mode. "
                    "This folder's "
                    "matches began with no bot for that. To have one, set `reflex` and use another folder."
                )
                return
            for entrant in changed:
                self._plan.entrants[entrant].update(sides[entrant])
            self._say(notice)
