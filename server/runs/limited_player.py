"""A player that asks the limiter before each call, and tells it what the call cost."""

import asyncio
from collections.abc import Awaitable
from typing import cast

from tokenbrawl.agents.player import Agent, Fault, Player
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays.records import Side
from tokenbrawl.server.costs import answer_cost, fault_cost, worst_case_call_cost
from tokenbrawl.server.runs.limiter import CallOutcome, CallPermits
from tokenbrawl.sim.answer import Answer


class LimitedPlayer(Player):
    """A wrapper that gets a permit before each of a player's calls, and then reports how the call went."""

    def __init__(
        self, inner: Player, side: Side, entrant: int, permits: CallPermits, probing: bool = False
    ) -> None:
        self.info, self.doubtful = inner.info, False
        self._inner, self._side, self._entrant = inner, side, entrant
        self._permits, self._probing = permits, probing

    async def check(self) -> None:
        await self._inner.check()

    async def join(self) -> Agent:
        agent, side = await self._inner.join(), self._side

        async def act(turn: Turn) -> Answer:
            max_cost = worst_case_call_cost(side, turn)
            permit, outcome = await self._permits.acquire(self._entrant, max_cost), CallOutcome(None)
            try:
                answer = await cast(Awaitable[Answer], agent(turn))
                outcome = CallOutcome(answer_cost(side, answer), answered=True)
                return answer
            except Fault as fault:
                outcome = CallOutcome(fault_cost(side, fault), limited=fault.limited, after=fault.after)
                raise
            finally:
                # Defer the release to the next turn of the event loop, by when the referee has logged the
                # reply. If the process crashes before that, the call must still be open in the ledger.
                outcome = outcome._replace(probe=self._probing)
                asyncio.get_running_loop().call_soon(self._permits.release, permit, outcome)

        return act
