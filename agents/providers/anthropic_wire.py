"""The client for Anthropic's Messages API."""

from typing import Any

import anthropic

from tokenbrawl.agents.player import Fault
from tokenbrawl.agents.prompts.template import Message
from tokenbrawl.agents.providers import wire
from tokenbrawl.agents.providers.endpoints import Endpoint
from tokenbrawl.sim.answer import Answer, Finish, Usage, count

_FINISH: dict[str, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


def _cached(text: str) -> list[Any]:
    """Return the text as message content that asks the API to cache the prompt up to its end."""
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]


class Client:
    """The implementation of `wire.ProviderClient` that uses the Anthropic SDK."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        key = endpoint.key or wire.NO_KEY
        headers: dict[str, Any] = {}
        if not endpoint.official:
            headers = dict.fromkeys(wire.environment_headers("ANTHROPIC_CUSTOM_HEADERS"), anthropic.omit)
            # Compatible servers look for the key in one or the other.
            headers |= {"Authorization": f"Bearer {key}", "X-Api-Key": key}
        self._client = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=endpoint.url,
            max_retries=0,
            timeout=wire.CONNECT_TIMEOUT,
            default_headers=headers,
            http_client=anthropic.DefaultAsyncHttpxClient(follow_redirects=False),
        )

    async def complete(
        self,
        messages: list[Message],
        cap: dict[str, int],
        fields: dict[str, Any],
        timeout: float,
        cache_messages: bool,
    ) -> Answer:
        conversation: list[Any] = messages[1:]
        if cache_messages:
            conversation[-1] = {"role": "user", "content": _cached(messages[-1]["content"])}
        (max_tokens,) = cap.values()
        request = self._client.messages.with_raw_response.create(
            model=self._endpoint.model,
            max_tokens=max_tokens,
            system=_cached(messages[0]["content"]),
            messages=conversation,
            extra_body=fields,
            timeout=anthropic.Timeout(timeout, connect=wire.CONNECT_TIMEOUT),
        )
        body = await wire.send(anthropic, self._endpoint, request)
        answer = self.read(body)
        empty = body.get("content") is None and body.get("stop_reason") is None
        if empty and not (answer.usage and answer.usage.output):
            raise Fault(f"{self._endpoint.url} answered without a reply.", retry=True)
        return answer

    def read(self, body: dict[str, Any]) -> Answer:
        content, reason = body.get("content"), body.get("stop_reason")
        usage = _usage(wire.as_dict(body.get("usage")))
        return Answer(
            text=wire.join_parts(content, "text"),
            reasoning=wire.join_parts(content, "thinking"),
            usage=usage,
            finish=_FINISH.get(str(reason), "other"),
            call=wire.provenance(body, reason),
        )

    async def describe(self) -> dict[str, Any]:
        request = self._client.models.with_raw_response.retrieve(self._endpoint.model)
        return await wire.send(anthropic, self._endpoint, request)

    async def models(self) -> list[str]:
        request = self._client.models.with_raw_response.list(limit=1000)
        return wire.model_names(await wire.send(anthropic, self._endpoint, request))

    async def close(self) -> None:
        await self._client.close()


def _usage(usage: dict[str, Any]) -> Usage | None:
    """Convert the API's `usage` object to a Usage, or return None if it has no count of output tokens."""
    if (output := count(usage.get("output_tokens"))) is None:
        return None
    fresh = count(usage.get("input_tokens"))
    read = count(usage.get("cache_read_input_tokens")) or 0
    written = count(usage.get("cache_creation_input_tokens")) or 0
    return Usage(
        output=output,
        input=None if fresh is None else count(fresh + read + written),
        cache_read=read,
        cache_write=written,
        reasoning=count(wire.as_dict(usage.get("output_tokens_details")).get("thinking_tokens")) or 0,
    )
