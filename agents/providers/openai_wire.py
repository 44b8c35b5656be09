"""The client for OpenAI's Chat Completions API, which most other servers offer too."""

from typing import Any, cast

import openai

from tokenbrawl.agents.player import Fault
from tokenbrawl.agents.prompts.template import Message
from tokenbrawl.agents.providers import wire
from tokenbrawl.agents.providers.endpoints import Endpoint
from tokenbrawl.sim.answer import Answer, Finish, Usage, count

_FINISH: dict[str, Finish] = {"stop": "stop", "length": "length", "content_filter": "refusal"}


class Client:
    """The implementation of `wire.ProviderClient` that uses the OpenAI SDK."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        key = endpoint.key or wire.NO_KEY
        headers: dict[str, Any] = {}
        if not (endpoint.official and endpoint.provider == "openai"):
            from_environment = [
                "OpenAI-Organization",
                "OpenAI-Project",
                *wire.environment_headers("OPENAI_CUSTOM_HEADERS"),
            ]
            headers = {name: openai.omit for name in from_environment if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {key}"
        self._client = openai.AsyncOpenAI(
            api_key=key,
            base_url=endpoint.url,
            max_retries=0,
            timeout=wire.CONNECT_TIMEOUT,
            default_headers=headers,
            http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False),
        )

    async def complete(
        self,
        messages: list[Message],
        cap: dict[str, int],
        fields: dict[str, Any],
        timeout: float,
        cache_messages: bool,
    ) -> Answer:
        request = self._client.chat.completions.with_raw_response.create(
            model=self._endpoint.model,
            messages=cast(Any, messages),
            extra_body=fields | cap,
            timeout=openai.Timeout(timeout, connect=wire.CONNECT_TIMEOUT),
        )
        body = await wire.send(openai, self._endpoint, request)
        choice, answer = _choice(body), self.read(body)
        if (error := choice.get("error") or body.get("error")) or choice.get("finish_reason") == "error":
            raise wire.error_in_200(body, error or "the provider failed in mid-reply")
        if not choice and not (answer.usage and answer.usage.output):
            raise Fault(f"{self._endpoint.url} answered without a reply.", retry=True)
        return answer

    def read(self, body: dict[str, Any]) -> Answer:
        choice, usage = _choice(body), _usage(wire.as_dict(body.get("usage")))
        reason = choice.get("finish_reason")
        message = wire.as_dict(choice.get("message"))
        content, refusal = message.get("content"), message.get("refusal")
        thought = message.get("reasoning") or message.get("reasoning_content")
        call = wire.provenance(body, reason)
        if refusal:
            call["refusal"] = wire.join_parts(refusal, "text")[:2000]
        return Answer(
            text=wire.join_parts(content, "text"),
            reasoning=wire.join_parts(thought, "text") or wire.join_parts(content, "thinking"),
            usage=usage,
            finish="refusal" if refusal else _FINISH.get(str(reason), "other"),
            call=call,
        )

    async def describe(self) -> dict[str, Any]:
        return {}

    async def models(self) -> list[str]:
        request = self._client.models.with_raw_response.list()
        return wire.model_names(await wire.send(openai, self._endpoint, request))

    async def close(self) -> None:
        await self._client.close()


def _choice(body: dict[str, Any]) -> dict[str, Any]:
    """Return the first of a response's `choices`, or an empty dict if it has none."""
    choices = body.get("choices")
    return wire.as_dict(choices[0]) if isinstance(choices, list) and choices else {}


def _usage(usage: dict[str, Any]) -> Usage | None:
    """Convert the API's `usage` object to a Usage, or return None if it does not give the output tokens."""
    prompt, completion, total = (
        count(usage.get(f"{key}_tokens")) for key in ("prompt", "completion", "total")
    )
    # Some servers leave reasoning out of the completion count; none leaves it out of the total.
    rest = total - prompt if total is not None and prompt is not None and total >= prompt else None
    if completion is None and rest is None:
        return None
    output = max(completion or 0, rest or 0)
    cached = wire.as_dict(usage.get("prompt_tokens_details"))
    reasoning = count(wire.as_dict(usage.get("completion_tokens_details")).get("reasoning_tokens"))
    return Usage(
        output=output,
        input=prompt,
        cache_read=count(cached.get("cached_tokens")) or 0,
        cache_write=count(cached.get("cache_write_tokens")) or 0,
        reasoning=reasoning or (0 if completion is None else output - completion),
    )
