"""A player that asks the limiter before each call, and tells it what the call cost."""

import asyncio
from collections.abc import Awaitable
from typing import cast

from tokenbrawl.agents.player import Agent, Fault, Player
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays.records import Side
from tokenbrawl.server.costs import answer_cost, fault_cost, most_for
from tokenbrawl.server.runs.limiter import CallOutcome, CallPermits
from tokenbrawl.sim.answer import Answer


class LimitedPlayer(Player):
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
            most = most_for(side, turn)
            permit, outcome = await self._permits.acquire(self._entrant, most), CallOutcome(None)
            try:
                answer = await cast(Awaitable[Answer], agent(turn))
                outcome = CallOutcome(answer_cost(side, answer), answered=True)
                return answer
            except Fault as fault:
                outcome = CallOutcome(fault_cost(side, fault), limited=fault.limited, after=fault.after)
                raise
            finally:
                # The release is put off until the referee has logged the reply, as it does before it
                # next yields. Until then, a crash must leave the call open in the ledger.
                outcome = outcome._replace(probe=self._probing)
                asyncio.get_running_loop().call_soon(self._permits.release, permit, outcome)

        return act
