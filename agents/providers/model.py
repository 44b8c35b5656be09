"""A language model as a player. It makes one attempt at a reply; the referee does the retrying."""

import asyncio
from importlib import import_module
from typing import Any

from tokenbrawl.agents.entrant import Entrant
from tokenbrawl.agents.player import Agent, Fault, Overflow, Player, Unreachable
from tokenbrawl.agents.prompts.template import Message
from tokenbrawl.agents.providers import rejections
from tokenbrawl.agents.providers.endpoints import Endpoint
from tokenbrawl.agents.providers.prices import price_of
from tokenbrawl.agents.providers.switches import NO_SWITCH, switches
from tokenbrawl.agents.providers.wire import Rejected, Wire
from tokenbrawl.agents.turn import Turn
from tokenbrawl.sim.answer import SMALLEST_CONTEXT, Answer, ThoughtLimit, Usage, count
from tokenbrawl.sim.ruling import Phase

UNMETERED_CAP = 16_384
"""Sent when the Token Bank is off, since Anthropic requires a cap."""
_MAX_ADJUSTMENTS = 16


def timeout_for(cap: int) -> float:
    """Seconds to wait for a reply: time for a long prompt, then four tokens a second, up to two hours."""
    return min(120 + cap / 4, 7200)


class Model(Player):
    """Learns what its endpoint takes from the errors that it returns, which cost nothing.

    None of that is state that a resume would lose: a new process is taught the same.
    """

    def __init__(self, endpoint: Endpoint, entrant: Entrant) -> None:
        super().__init__(f"{endpoint.provider}:{endpoint.model}", "model", endpoint.provider, endpoint.model)
        self.info["endpoint"] = endpoint.url
        if entrant.params:
            self.info["params"] = entrant.params
        overrides = {"cap_field", "min_cap", "max_output", "efforts"}
        if given := entrant.model_dump(include=overrides, exclude_defaults=True):
            self.info["overrides"] = given
        if price := price_of(endpoint, entrant.price):
            self.info["price"] = price
        self._endpoint = endpoint
        self._entrant = entrant
        self._cap_field = endpoint.cap_field
        self._min_cap = entrant.min_cap or 1
        self._max_output = entrant.max_output
        self._refused: list[dict[str, Any]] = []
        self._offered: list[str] = []
        self._checked = False
        self._client: Wire | None = None

    @property
    def _wire(self) -> Wire:
        if self._client is None:
            # Imported only now, because loading an SDK takes over a second.
            self._client = import_module(f"{__package__}.{self._endpoint.sdk}_wire").Client(self._endpoint)
        return self._client

    async def check(self) -> None:
        if self._checked:
            return
        described = await self._inquire(self._wire.describe()) or {}
        self._max_output = self._max_output or count(described.get("max_tokens")) or None
        if "id" not in described:
            self._offered = await self._inquire(self._wire.models()) or []
            # Aliases are not listed, and some servers take any name, so this is no proof.
            self.doubtful = bool(self._offered) and self._endpoint.model not in self._offered
        self._checked = True

    async def _inquire(self, request: Any) -> Any:
        """A free call. Many servers do not offer it, so only no connection or a bad key counts as failure."""
        try:
            return await request
        except Rejected as error:
            # A key may be allowed to chat and not to list models.
            if rejections.is_bad_key(error) and "scope" not in error.detail:
                raise rejections.fault(error, self._endpoint) from None
        except Fault as fault:
            if isinstance(fault, Unreachable):
                raise
        return None

    async def join(self) -> Agent:
        return self._act

    async def _act(self, turn: Turn) -> Answer:
        reserve = 0 if self._endpoint.reasoning_hidden else turn.reserve
        cap = turn.cap and turn.cap - reserve
        try:
            answer = await self.ask(turn.messages, cap, turn.effort, turn.conversation, turn.phase)
        except Overflow as overflow:
            if turn.phase != "answer":
                raise
            # The thought filled the context, so it cannot be handed back. Its instinct is played.
            return Answer("", usage=Usage(0, 0), finish="length", call={"rejected": [str(overflow)]})
        if turn.remembers and turn.phase != "answer" and self._crowded_out(answer, cap):
            fault = Overflow(f"The conversation left {self._endpoint.model} no room to finish its reply.")
            fault.partial = answer
            raise fault
        if turn.phase != "thought":
            return answer
        answer = answer._replace(limited_by=self._thought_limit(answer, reserve))
        return answer._replace(sent_cap=answer.sent_cap or cap) if reserve else answer

    def _thought_limit(self, answer: Answer, reserve: int) -> ThoughtLimit:
        hidden = not answer.reasoning and (not answer.text or bool(answer.usage and answer.usage.reasoning))
        # The servers that take a budget at an address of the user's own all show their reasoning.
        if answer.limited_by == "budget" and (self._endpoint.official or not hidden):
            return "budget"
        return "reserve" if reserve and not hidden else "effort"

    def _crowded_out(self, answer: Answer, cap: int | None) -> bool:
        """Cut off by the context and not by a cap, and more for the prompt's length than for its own."""
        usage, allowed = answer.usage, min(cap or UNMETERED_CAP, self._max_output or cap or UNMETERED_CAP)
        if answer.finish != "length" or usage is None or not usage.output < (usage.input or 0):
            return False
        if (answer.sent_cap or allowed) < allowed:
            return True  # The endpoint would take no more beside this prompt.
        # A round count is a server's own limit on output, and some count a few tokens short of a cap.
        limited = usage.output % 256 == 0 or usage.output % 500 == 0 or usage.output > allowed - 16
        return not limited and (usage.input or 0) + usage.output >= SMALLEST_CONTEXT

    async def ask(
        self,
        messages: list[Message],
        cap: int | None,
        effort: str | None,
        growing: bool = False,
        phase: Phase | None = None,
    ) -> Answer:
        """One reply, under a cap and a thinking control that are as near as the endpoint allows.

        The messages of a `growing` conversation will all be sent again, so they are worth caching.
        """
        wanted = cap or UNMETERED_CAP
        refused: list[dict[str, Any]] = []
        blamed: list[dict[str, Any]] = []
        rejected: list[str] = []
        fields_tried = set()
        for _ in range(_MAX_ADJUSTMENTS):
            field = self._cap_field
            fields_tried.add(field)
            sent = max(self._min_cap, min(wanted, self._max_output or wanted))
            options = switches(self._endpoint, effort, phase, sent)
            switch = next((s for s in options if s.pattern not in refused + self._refused), NO_SWITCH)
            sent, fields = max(sent, switch.least_cap), self._entrant.params | switch.fields
            try:
                answer = await self._complete(messages, {field: sent}, fields, growing)
            except Rejected as error:
                fault = rejections.fault(error, self._endpoint, self._offered)
                fault.partial = partial = self._wire.read(error.in_200) if error.in_200 else None
                if (partial and partial.usage) or not rejections.is_about_request(error):
                    raise fault from None
                if rejections.hit_the_cap(error):
                    answer = Answer("", finish="length", call={"finish_reason": "HTTP 400: output limit"})
                else:
                    if switch.budget and "budget" in error.detail and rejections.is_about_size(error):
                        refused.append(switch.pattern)  # Only for this call: the next has another budget.
                    elif least := rejections.floor(error, sent):
                        self._min_cap = least
                    elif most := rejections.ceiling(error, sent):
                        self._max_output = most
                    elif fits := rejections.room(error, sent):
                        wanted = fits
                    elif (other := rejections.wanted_field(error, field)) and other not in fields_tried:
                        self._cap_field = other
                    elif switch.fields and not isinstance(fault, Overflow):
                        refused.append(switch.pattern)
                        if rejections.is_about_thinking(error):
                            blamed.append(switch.pattern)
                    else:
                        raise fault from None
                    rejected.append(str(fault))
                    continue
            # Only now is it known that the switches were the trouble.
            self._refused += [pattern for pattern in blamed if pattern not in self._refused]
            self.doubtful = False
            call = (answer.call or {}) | {"sent": {field: sent} | switch.fields}
            if rejected:
                call["rejected"] = rejected
            limit: ThoughtLimit | None = "budget" if switch.budget else None
            return answer._replace(sent_cap=None if sent == cap else sent, call=call, limited_by=limit)
        raise Fault(rejected[-1])

    async def _complete(
        self, messages: list[Message], cap: dict[str, int], fields: dict[str, Any], growing: bool
    ) -> Answer:
        seconds = self._entrant.timeout or timeout_for(*cap.values())
        try:
            # The SDKs time each read, so a server that trickles bytes would never time out.
            async with asyncio.timeout(seconds):
                return await self._wire.complete(messages, cap, fields, seconds + 1, growing)
        except TimeoutError:
            raise Fault(
                f"The call to {self._endpoint.url} timed out after {seconds:g} s.", retry=True
            ).unaccounted() from None

    async def close(self) -> None:
        if self._client is not None:
            await self._client.close()
            self._client = None
