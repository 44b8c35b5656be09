"""The referee: asks whoever is to act, waits for all of them, and steps the game. It names no game."""

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn, TypeVar, cast

from tokenbrawl.agents.player import Agent, Fault, Overflow, Player
from tokenbrawl.agents.prompts.template import prompter
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays import records
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.outgrown import dropping_turns
from tokenbrawl.replays.writer import LogWriter
from tokenbrawl.server.retry import Halted, Patience, persist, unless_halted
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.errors import TokenbrawlError

T = TypeVar("T")
Observer = Callable[[Log], None]
"""Called when play starts, after each decision point and after each fault."""


class Suspended(TokenbrawlError):
    """A match stopped early. Every reply is in the log at `path`; playing it again resumes it."""

    def __init__(self, message: str, path: Path | None = None, side: int | None = None) -> None:
        super().__init__(message)
        self.path = path
        self.side = side


class Forfeit(Exception):
    """Raised by a player, for sides that will not answer."""

    def __init__(self, sides: Sequence[int]) -> None:
        self.sides = sorted(sides)


class _Outgrown(Exception):
    """The match is over, and its log says why."""


class Referee:
    """Plays one match, from wherever its log stands."""

    def __init__(
        self,
        writer: LogWriter,
        players: Sequence[Player],
        patience: Patience,
        observer: Observer | None = None,
    ) -> None:
        self._writer = writer
        self._log = writer.log
        self._players = players
        self._patience = patience
        self._observer = observer
        self._halt = asyncio.Event()

    async def run(self) -> Log:
        """Raises Suspended if an agent cannot answer or the log cannot be written."""
        try:
            if not self._log.finished:
                await self._play()
        except OSError as error:
            raise self._rescue(error) from error
        return self._log

    async def _play(self) -> None:
        log, match = self._log, self._log.match
        try:
            await self._decide()
        except Forfeit as forfeit:
            for side, player in enumerate(self._players):
                if player.instant:
                    match.pending.pop(side, None)
            self._writer.write({"type": "forfeit", "index": len(match.steps), "sides": forfeit.sides})
            match.forfeit(forfeit.sides)
        except _Outgrown:
            pass
        end = records.end(match)
        self._writer.write(end)
        self._writer.flush()
        if not all(player.instant for player in self._players):
            self._writer.sync()
        log.end = end

    async def _decide(self) -> None:
        log, writer, observer = self._log, self._writer, self._observer
        match, seed = log.match, records.luck(log.header)
        ask = self._ask_direct if all(p.direct or p.instant for p in self._players) else self._ask_all
        prompts = prompter(match.game, log.header["prompt"])
        if observer:
            observer(log)
        agents = [] if match.result else [await self._admit(side) for side in range(len(self._players))]
        while match.result is None:
            free, slow = [], []
            for side in match.waiting():
                turn = Turn(match, side, seed, prompts)
                if self._players[side].instant:
                    free.append(match.rule(side, cast(Answer, agents[side](turn))))
                elif match.conversation and dropping_turns(match, side):
                    self._outgrow(side)
                else:
                    slow.append(turn)
            if slow:
                writer.flush()
                await ask(slow, agents)
            # An instant answer can be had again for nothing, so it is kept off the disk until now.
            for ruling in free:
                writer.write(records.reply(ruling))
            match.advance()
            if observer:
                observer(log)

    async def _admit(self, side: int) -> Agent:
        player = self._players[side]
        if player.instant or player.direct:
            return await player.join()
        # Someone is waiting to see the match start, and a dead endpoint is most often a typing mistake.
        await self._attempt(
            side, player.check, replace(self._patience, retries=min(self._patience.retries, 1))
        )
        return await self._attempt(side, player.join, self._patience)

    async def _ask_direct(self, turns: list[Turn], agents: Sequence[Agent]) -> None:
        """As `_ask_all`, without the tasks and disk syncs that would be most of a busy server's work."""
        due = {turn.side: cast("asyncio.Future[Answer]", agents[turn.side](turn)) for turn in turns}
        asked = list(due.items())

        def record(side: int, answer: asyncio.Future[Answer]) -> None:
            if due.pop(side, None) and not answer.cancelled() and not answer.exception():
                self._writer.write(records.reply(self._log.match.rule(side, answer.result())))
                try:  # noqa: SIM105 (this is the hot path)
                    self._writer.flush()
                except OSError:
                    pass  # It stays queued, and the next flush raises.

        for side, answer in asked[1:]:
            answer.add_done_callback(partial(record, side))
        try:
            for side, answer in asked:
                await answer
                record(side, answer)
        finally:
            for side, answer in list(due.items()):
                answer.cancel()
                record(side, answer)

    async def _ask_all(self, turns: list[Turn], agents: Sequence[Agent]) -> None:
        doubtful = [turn for turn in turns if self._players[turn.side].doubtful]
        rest = [turn for turn in turns if turn not in doubtful]
        for group in (doubtful, rest):
            if group:
                await self._finish(
                    [asyncio.create_task(self._ask(turn, agents[turn.side])) for turn in group]
                )

    async def _finish(self, tasks: list[asyncio.Task[None]]) -> None:
        """Wait for every task. A call in flight is being paid for, so it outlasts a failure or Ctrl-C."""
        try:
            await asyncio.wait(tasks)
        except asyncio.CancelledError:
            self._halt.set()
            await asyncio.wait(tasks, timeout=self._patience.grace)
            raise
        finally:
            errors = [task.exception() for task in tasks if task.done() and not task.cancelled()]
            for task in tasks:
                task.cancel()
        # A failed write comes first: it means that a reply is not yet safe.
        for error in sorted(errors, key=lambda error: not isinstance(error, OSError)):
            if error and not isinstance(error, Halted):
                raise error
        for task in tasks:
            task.result()

    async def _ask(self, turn: Turn, agent: Agent) -> None:
        def call() -> Awaitable[Answer]:
            asking = cast(Awaitable[Answer], agent(turn))
            return unless_halted(asking, self._halt) if self._players[turn.side].unpaid else asking

        try:
            answer = await self._attempt(turn.side, call, self._patience)
            self._writer.write(records.reply(self._log.match.rule(turn.side, answer)))
            self._writer.flush()
            # Other matches' replies must not wait for this disk.
            await asyncio.to_thread(self._writer.sync)
        except Exception:
            self._halt.set()
            raise

    async def _attempt(self, side: int, call: Callable[[], Awaitable[T]], patience: Patience) -> T:
        log = self._log

        def record(fault: Fault) -> None:
            log.faults.append(records.fault(len(log.match.steps), side, str(fault), fault.partial))
            self._writer.write(log.faults[-1])
            self._writer.flush()
            if self._observer:
                self._observer(log)

        try:
            return await persist(call, patience, self._halt, record)
        except Fault as fault:
            # A first prompt that does not fit is a mistake in the set-up, which can be put right.
            if isinstance(fault, Overflow) and log.match.remembers(side):
                self._outgrow(side)
            raise Suspended(f"{log.header['agents'][side]['name']}: {fault}", log.path, side) from fault

    def _outgrow(self, side: int) -> NoReturn:
        # Written now, since an interrupt would lose it on the way up, and the call be bought again.
        self._writer.write({"type": "overflow", "index": len(self._log.match.steps), "side": side})
        self._writer.flush()
        self._log.match.overflow()
        raise _Outgrown

    def _rescue(self, error: OSError) -> Suspended:
        path = self._log.path
        problem = f"Cannot write the log {path}: {error.strerror}."
        try:
            descriptor, name = tempfile.mkstemp(prefix="tokenbrawl-rescued-", suffix=".tbr")
            os.close(descriptor)
            self._writer.rescue(Path(name))
        except OSError:
            return Suspended(
                f"{problem} No copy could be saved either, so the last reply is not recorded.", path
            )
        return Suspended(f"{problem} A whole copy is at {name}; put it in the log's place.", path)
