"""The referee: asks whoever is to act, waits for all of them, and steps the game. It names no game."""

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from tokenbrawl.agents.make_player import reflex_bot
from tokenbrawl.agents.player import Agent, Fault, Overflow, Player
from tokenbrawl.agents.prompts.template import prompter_for
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays import records
from tokenbrawl.replays.context_overflow import dropping_turns
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.writer import LogWriter
from tokenbrawl.server.retry import Halted, RetryPolicy, call_with_retries
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.errors import TokenbrawlError

if TYPE_CHECKING:
    from tokenbrawl.replays.results import RunResults

T = TypeVar("T")
Observer = Callable[[Log], None]
"""Called when play starts, after each decision point and after each fault."""


class Suspended(TokenbrawlError):
    """A match or a run stopped early. Every reply is kept at `path`, and the same call resumes it."""

    results: "RunResults | None" = None
    """For a tournament, a comparison or a bench: the results so far."""

    def __init__(self, message: str, path: Path | None = None, side: int | None = None) -> None:
        super().__init__(message)
        self.path = path
        self.side = side
        self.causes = [message]
        """The message's parts, where a run stopped for several reasons at once."""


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
        retry_policy: RetryPolicy,
        observer: Observer | None = None,
    ) -> None:
        self._writer = writer
        self._log = writer.log
        self._players = players
        self._retry_policy = retry_policy
        self._observer = observer
        self._halt = asyncio.Event()
        self._agents: list[Agent] = []
        self._seed = records.luck(self._log.header)
        self._prompter = prompter_for(self._log.match.game, self._log.header)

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
        log, match, players = self._log, self._log.match, self._players
        if self._observer:
            self._observer(log)
        self._agents = [] if match.result else [await self._admit(side) for side in range(len(players))]
        anyone_slow = not all(player.instant for player in players)
        while match.result is None:
            if anyone_slow:
                await self._ask_slow_sides()
            # Scripts answer last, so that their moves are never on the disk while an opponent could
            # read them.
            for side in match.waiting():
                await self._ask(side)
            match.advance()
            if self._observer:
                self._observer(log)

    async def _admit(self, side: int) -> Agent:
        player = self._players[side]
        if player.instant or player.keeps_answers:
            return await player.join()
        # Someone is waiting to see the match start, and a dead endpoint is most often a typing mistake.
        await self._attempt(
            side, player.check, replace(self._retry_policy, retries=min(self._retry_policy.retries, 1))
        )
        return await self._attempt(side, player.join, self._retry_policy)

    async def _ask(self, side: int) -> None:
        """Ask a side until it has decided: once, and again for a thought that it buys. Log each reply."""
        match, player = self._log.match, self._players[side]
        while side not in match.pending:
            turn, bot = Turn(match, side, self._seed, self._prompter), match.reflex_bot(side)
            if bot or player.instant:
                answer: Any = (reflex_bot(bot, match.game) if bot else self._agents[side])(turn)
                self._writer.write(records.reply(match.rule(side, answer)))
                continue
            self._writer.write(records.reply(match.rule(side, await self._call(turn))))
            self._writer.flush()
            if not player.keeps_answers:
                # In a thread, since other matches' replies must not wait for this disk.
                await asyncio.to_thread(self._writer.sync)

    def _call(self, turn: Turn) -> Awaitable[Answer]:
        if self._halt.is_set():
            raise Halted
        agent = cast(Callable[[Turn], Awaitable[Answer]], self._agents[turn.side])
        if self._players[turn.side].keeps_answers:
            return agent(turn)
        return self._attempt(turn.side, lambda: agent(turn), self._retry_policy)

    async def _ask_slow_sides(self) -> None:
        """Ask, all at once, the sides that take time to answer. One that may well fail is asked first."""
        match, players = self._log.match, self._players
        slow = [side for side in match.waiting() if not (players[side].instant or match.reflex_bot(side))]
        for side in slow if match.conversation else ():
            if side not in match.thinking and dropping_turns(match, side):
                self._outgrow(side)
        self._writer.flush()
        doubtful = [side for side in slow if players[side].doubtful]
        for sides in (doubtful, [side for side in slow if side not in doubtful]):
            if len(sides) == 1 and players[sides[0]].unpaid:
                await self._ask(sides[0])
            elif sides:
                await self._ask_together(sides)

    async def _ask_together(self, sides: Sequence[int]) -> None:
        """A call in flight is being paid for, so it is waited for even after a failure or Ctrl-C."""
        tasks = {side: asyncio.create_task(self._ask(side)) for side in sides}
        try:
            if (await asyncio.wait(tasks.values(), return_when=asyncio.FIRST_EXCEPTION))[1]:
                await self._wait_for_paid_calls(tasks, None)
        except asyncio.CancelledError:
            await self._wait_for_paid_calls(tasks, self._retry_policy.grace)
            raise
        finally:
            errors = [task.exception() for task in tasks.values() if task.done() and not task.cancelled()]
            for task in tasks.values():
                task.cancel()
        # A failed write comes first: it means that a reply is not yet safe.
        for error in sorted(errors, key=lambda error: not isinstance(error, OSError)):
            if error and not isinstance(error, Halted):
                raise error
        for task in sorted(tasks.values(), key=asyncio.Task.cancelled):
            task.result()

    async def _wait_for_paid_calls(
        self, tasks: Mapping[int, asyncio.Task[None]], seconds: float | None
    ) -> None:
        """Let no new call start, and stop waiting for the sides whose answers cost nothing."""
        self._halt.set()
        await asyncio.sleep(0)  # An answer that has just arrived is logged first.
        for side, task in tasks.items():
            if self._players[side].unpaid:
                task.cancel()
        await asyncio.wait(tasks.values(), timeout=seconds)

    async def _attempt(self, side: int, call: Callable[[], Awaitable[T]], retry_policy: RetryPolicy) -> T:
        log = self._log

        def record(fault: Fault) -> None:
            log.faults.append(records.fault(len(log.match.steps), side, str(fault), fault.partial))
            self._writer.write(log.faults[-1])
            self._writer.flush()
            if self._observer:
                self._observer(log)

        try:
            return await call_with_retries(call, retry_policy, self._halt, record)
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
