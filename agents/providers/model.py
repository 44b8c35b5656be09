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
from tokenbrawl.agents.providers.wire import ProviderClient, Rejected
from tokenbrawl.agents.turn import Turn
from tokenbrawl.sim.answer import SMALLEST_CONTEXT, Answer, ThoughtLimit, Usage, count
from tokenbrawl.sim.ruling import Phase

UNMETERED_CAP = 16_384
"""The cap that is sent when the rules set none, because Anthropic's API requires one."""
_MAX_ADJUSTMENTS = 16


def timeout_for(cap: int) -> float:
    """Return how many seconds to wait for a reply of up to `cap` tokens.

    That is two minutes to read a long prompt, then four tokens a second, and at most two hours in all.
    """
    return min(120 + cap / 4, 7200)


class Model(Player):
    """A player that calls a language model, and adapts its requests to what the endpoint accepts.

    It learns that from the endpoint's errors, which cost nothing. So none of it needs to be saved: after a
    resume, the same errors teach it the same things.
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
        self._client: ProviderClient | None = None

    @property
    def _api(self) -> ProviderClient:
        """Return the SDK's client, creating it on first use."""
        if self._client is None:
            # Imported only now, because loading an SDK takes over a second.
            self._client = import_module(f"{__package__}.{self._endpoint.sdk}_wire").Client(self._endpoint)
        return self._client

    async def check(self) -> None:
        """Check that the endpoint is reachable and accepts the key, and look up what it says of the model."""
        if self._checked:
            return
        described = await self._inquire(self._api.describe()) or {}
        self._max_output = self._max_output or count(described.get("max_tokens")) or None
        if "id" not in described:
            self._offered = await self._inquire(self._api.models()) or []
            # Aliases are not listed, and some servers take any name, so the call may still work.
            self.doubtful = bool(self._offered) and self._endpoint.model not in self._offered
        self._checked = True

    async def _inquire(self, request: Any) -> Any:
        """Await a free request for information, and return its result, or None if it fails.

        Many servers do not offer such requests, so only a failed connection or a bad key raises a Fault.
        """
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
        """Answer a turn with one reply from the model. Raises Overflow if the conversation no longer fits."""
        reserve = 0 if self._endpoint.reasoning_hidden else turn.reserve
        cap = turn.cap and turn.cap - reserve
        try:
            answer = await self.ask(turn.messages, cap, turn.effort, turn.conversation, turn.phase)
        except Overflow as overflow:
            if turn.phase != "answer":
                raise
            # The thought filled the context, so it cannot be handed back. Its instinct is played.
            return Answer("", usage=Usage(0, 0), finish="length", call={"rejected": [str(overflow)]})
        if turn.remembers and turn.phase != "answer" and self._cut_off_by_context(answer, cap):
            fault = Overflow(f"The conversation left {self._endpoint.model} no room to finish its reply.")
            fault.partial = answer
            raise fault
        if turn.phase != "thought":
            return answer
        answer = answer._replace(limited_by=self._thought_limit(answer, reserve))
        return answer._replace(sent_cap=answer.sent_cap or cap) if reserve else answer

    def _thought_limit(self, answer: Answer, reserve: int) -> ThoughtLimit:
        """Return which means of limiting a thought was really in effect for this answer."""
        hidden = not answer.reasoning and (not answer.text or bool(answer.usage and answer.usage.reasoning))
        # Third-party servers that obey a budget all show their reasoning, so one that hides it did not.
        if answer.limited_by == "budget" and (self._endpoint.official or not hidden):
            return "budget"
        return "reserve" if reserve and not hidden else "effort"

    def _cut_off_by_context(self, answer: Answer, cap: int | None) -> bool:
        """Return whether a reply was cut off because the prompt had filled the model's context.

        That is so if no cap explains the cut, and the prompt was longer than the reply.
        """
        usage, allowed = answer.usage, min(cap or UNMETERED_CAP, self._max_output or cap or UNMETERED_CAP)
        if answer.finish != "length" or usage is None or not usage.output < (usage.input or 0):
            return False
        if (answer.sent_cap or allowed) < allowed:
            return True  # The cap had to be lowered to fit in the context beside this prompt.
        # A round count is a server's own limit on output, and some count a few tokens short of a cap.
        limited = usage.output % 256 == 0 or usage.output % 500 == 0 or usage.output > allowed - 16
        return not limited and (usage.input or 0) + usage.output >= SMALLEST_CONTEXT

    async def ask(
        self,
        messages: list[Message],
        cap: int | None,
        effort: str | None,
        cache_messages: bool = False,
        phase: Phase | None = None,
    ) -> Answer:
        """Get one reply, with a cap and a reasoning effort as close to those given as the endpoint allows.

        If the endpoint rejects a field of the request, the request is adjusted and sent again. Any other
        failure raises Fault. Set `cache_messages` if all these messages will be sent again, as in a
        conversation.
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
                answer = await self._complete(messages, {field: sent}, fields, cache_messages)
            except Rejected as error:
                fault = rejections.fault(error, self._endpoint, self._offered)
                fault.partial = partial = self._api.read(error.in_200) if error.in_200 else None
                if (partial and partial.usage) or not rejections.is_about_request(error):
                    raise fault from None
                if rejections.hit_the_cap(error):
                    answer = Answer("", finish="length", call={"finish_reason": "HTTP 400: output limit"})
                else:
                    if switch.budget and "budget" in error.detail and rejections.is_about_size(error):
                        refused.append(switch.pattern)  # Only for this call: the next has another budget.
                    elif least := rejections.lowest_cap(error, sent):
                        self._min_cap = least
                    elif most := rejections.highest_cap(error, sent):
                        self._max_output = most
                    elif fits := rejections.cap_that_fits(error, sent):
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
            # The call worked without the blamed switches, which confirms that they caused the errors.
            self._refused += [pattern for pattern in blamed if pattern not in self._refused]
            self.doubtful = False
            call = (answer.call or {}) | {"sent": {field: sent} | switch.fields}
            if rejected:
                call["rejected"] = rejected
            limit: ThoughtLimit | None = "budget" if switch.budget else None
            return answer._replace(sent_cap=None if sent == cap else sent, call=call, limited_by=limit)
        raise Fault(rejected[-1])

    async def _complete(
        self, messages: list[Message], cap: dict[str, int], fields: dict[str, Any], cache_messages: bool
    ) -> Answer:
        """Send one request, and raise a Fault that can be retried if the whole call takes too long."""
        seconds = self._entrant.timeout or timeout_for(*cap.values())
        try:
            # The SDKs time each read, so a server that trickles bytes would never time out.
            async with asyncio.timeout(seconds):
                return await self._api.complete(messages, cap, fields, seconds + 1, cache_messages)
        except TimeoutError:
            raise Fault(
                f"The call to {self._endpoint.url} timed out after {seconds:g} s.", retry=True
            ).mark_maybe_billed() from None

    async def close(self) -> None:
        if self._client is not None:
            await self._client.close()
            self._client = None
