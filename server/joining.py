"""Putting a local agent on a match server. Its keys and its calls stay on this machine."""

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from tokenbrawl.agents.player import Agent, Fault
from tokenbrawl.agents.remote import messages
from tokenbrawl.agents.remote.answer_store import AnswerStore, arena_token
from tokenbrawl.agents.remote.client import Client, Lost, Visit
from tokenbrawl.agents.remote.connecting import UNENCRYPTED, address, is_loopback
from tokenbrawl.agents.remote.messages import Request, Start, Welcome
from tokenbrawl.agents.remote.turn import RemoteTurn
from tokenbrawl.replays.summary import is_free
from tokenbrawl.server.interrupts import INTERRUPTED, STOPPING, blocking, cancel_on_signals
from tokenbrawl.server.match_setup import AgentSpec, Participant, enter
from tokenbrawl.server.referee import Suspended
from tokenbrawl.server.retry import Halted, RetryPolicy, call_with_retries
from tokenbrawl.server.runs.config import RunEntrant
from tokenbrawl.server.runs.limited_player import LimitedPlayer
from tokenbrawl.server.runs.limiter import Limiter
from tokenbrawl.sim.answer import Answer, storable
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.games import load_game, make_game

T = TypeVar("T")


class Entry:
    """One agent's visit to a server. The socket has its own thread, so an agent that blocks stays on."""

    def __init__(
        self,
        url: str,
        agent: AgentSpec,
        token: str | None,
        opponent: str | None,
        count: int,
        concurrency: int,
        max_cost: float | None = None,
        retries: int = RetryPolicy.retries,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        if not (count >= 1 and 1 <= concurrency <= messages.MOST_MATCHES):
            raise InputError(f"Play 1 match or more, and from 1 to {messages.MOST_MATCHES:,} at once.")
        url, game = address(url), load_game("fighter")
        self._spec, self._first = agent, enter(agent, game)
        self._participants = {game: self._first}
        side, self._retry_policy = self._first.side, RetryPolicy(retries)
        if max_cost is not None and not (max_cost >= 0 and (is_free(side) or "price" in side)):
            raise InputError(f"A spending limit must be 0 or more, and needs a price for {side['name']}.")
        name = side["name"][:64]
        token = storable(token or os.environ.get("TOKENBRAWL_TOKEN", "")).strip() or arena_token(url, name)
        hello: messages.Hello = {"type": "hello", "protocol": messages.VERSION, "token": token, "name": name}
        hello["agent"] = f"{side['provider']}:{side['model']}"[:180] + f" ({side['kind']})"
        hello["matches"], hello["features"] = concurrency, f"{messages.ASK} {messages.MEDIUM_EFFORT}"
        self.visit = Visit(url, hello, opponent, count, say)
        paid = None if self._first.player.instant else f"{side['provider']}:{side['model']}"
        self._client = Client(self.visit, self._prepare, self._respond, AnswerStore(token, paid))
        self._agents: dict[str, Agent] = {}
        self._halt, self.tokens = asyncio.Event(), 0
        self._limiter = Limiter([(RunEntrant(agent=name), side)], max_cost, self._retry_policy)

    @property
    def cost(self) -> float | None:
        return self._limiter.spent if self._limiter.all_costs_known else None

    async def run(self) -> dict[str, Any]:
        self._home, side = asyncio.get_running_loop(), self._first.side
        cancel_on_signals(lambda: self.visit.say(STOPPING))
        if (url := urlsplit(self.visit.url)).scheme == "ws" and not is_loopback(url.hostname):
            self.visit.say(UNENCRYPTED)
        away, done = asyncio.new_event_loop(), Future[None]()

        def connect() -> None:
            try:
                with asyncio.Runner(loop_factory=lambda: away) as runner:
                    runner.run(self._client.run())
                done.set_result(None)
            except BaseException as error:
                done.set_exception(error)

        try:
            await call_with_retries(self._first.player.check, RetryPolicy(1), self._halt, lambda _: None)
            threading.Thread(target=connect, daemon=True).start()
            finished = asyncio.wrap_future(done)
            try:
                await asyncio.shield(finished)
            except asyncio.CancelledError:
                self._stop_calling()
                with suppress(RuntimeError):
                    away.call_soon_threadsafe(self._client.stop)
                with suppress(Exception):
                    await asyncio.shield(finished)
                raise
        except (Fault, Lost) as error:
            raise _suspension(f"{side['name']}: {error}") from None
        except asyncio.CancelledError as cancelled:
            raise cancelled from _suspension(INTERRUPTED)
        finally:
            for participant in self._participants.values():
                await participant.player.close()
        visit = self.visit
        outcome = {"name": visit.name, "champion": visit.champion, "rank": visit.rank}
        return outcome | {
            "matches": list(visit.results.values()),
            "tokens": self.tokens,
            "cost_usd": self.cost,
        }

    async def _prepare(self, welcome: Welcome) -> None:
        async def ready() -> None:
            self._participant(make_game(welcome["game"], welcome["rules"]))

        await self._at_home(ready())

    async def _respond(self, start: Start, request: Request) -> bytes:
        game = make_game(start["game"], start["rules"])
        turn = RemoteTurn(game, start, request, self._first.side.get("effort"))
        return messages.pack(turn.answered(await self._at_home(self._think(start, turn))))

    async def _at_home(self, work: Coroutine[Any, Any, T]) -> T:
        """From the socket's thread, run work on the loop that the agent lives on."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._home))

    def _participant(self, game: Game[Any]) -> Participant:
        if game not in self._participants:
            self._participants[game] = enter(self._spec, game)
        return self._participants[game]

    async def _think(self, start: Start, turn: RemoteTurn) -> Answer:
        player, match = self._participant(turn.game).player, start["match"]
        for over in self._agents.keys() & self.visit.results.keys():
            del self._agents[over]
        if match not in self._agents:
            limited = player if player.instant else LimitedPlayer(player, self._first.side, 0, self._limiter)
            self._agents[match] = await limited.join()
        agent = self._agents[match]
        if player.instant:
            return cast(Answer, agent(turn))

        def tell(fault: Fault) -> None:
            if fault.retry:
                self.visit.say(str(fault))

        try:
            answer = await call_with_retries(
                lambda: cast(Awaitable[Answer], agent(turn)), self._retry_policy, self._halt, tell
            )
        except (Fault, Halted):
            self._stop_calling()
            if self._limiter.exhausted:
                raise Fault(self._limiter.why_exhausted()) from None
            raise
        self.tokens += answer.usage.output if answer.usage else 0
        return answer

    def _stop_calling(self) -> None:
        self._halt.set()
        self._limiter.stop()


def _suspension(cause: str) -> Suspended:
    suspended = Suspended(cause)
    suspended.add_note("Run the same command again before the server's deadline, and it carries on.")
    return suspended


async def join_async(
    url: str,
    agent: AgentSpec,
    *,
    token: str | None = None,
    opponent: str | None = None,
    count: int = 1,
    concurrency: int = messages.DEFAULT_MATCHES,
) -> dict[str, Any]:
    """Play on a server until its tournament, or `count` arena matches, are over. Returns the JSON of `join`.

    Raises InputError if the server refuses, or Suspended if the agent fails or the server stays away.
    """
    return await Entry(url, agent, token, opponent, count, concurrency).run()


join = blocking(join_async)
