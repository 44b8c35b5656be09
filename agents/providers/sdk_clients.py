"""Making the SDK client for an endpoint, so that it sends only the credentials that are meant for it."""

import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

from tokenbrawl.agents.providers.clouds import vertex_project
from tokenbrawl.agents.providers.endpoints import Endpoint

NO_KEY = "no-key"
"""The dummy key that is sent when none is configured. Given no key, an SDK would send the provider's real one
from the environment.
"""


def _openai(sdk: ModuleType, endpoint: Endpoint, **options: Any) -> Any:
    key, headers = endpoint.key or NO_KEY, {}
    if not (endpoint.official and endpoint.provider == "openai"):
        headers = _omitted(sdk, "OPENAI_CUSTOM_HEADERS", "OpenAI-Organization", "OpenAI-Project")
        headers["Authorization"] = f"Bearer {key}"
    return sdk.AsyncOpenAI(api_key=key, default_headers=_with_own(headers, endpoint), **options)


def _anthropic(sdk: ModuleType, endpoint: Endpoint, **options: Any) -> Any:
    key, headers = endpoint.key or NO_KEY, {}
    if not endpoint.official:
        # Compatible servers look for the key in one or the other.
        headers = _omitted(sdk, "ANTHROPIC_CUSTOM_HEADERS")
        headers |= {"Authorization": f"Bearer {key}", "X-Api-Key": key}
    return sdk.AsyncAnthropic(api_key=key, default_headers=_with_own(headers, endpoint), **options)


def _bedrock(sdk: ModuleType, endpoint: Endpoint, **options: Any) -> Any:
    headers = _with_own(_omitted(sdk, "ANTHROPIC_CUSTOM_HEADERS"), endpoint)
    key = _cloud_key(endpoint)
    client = sdk.AsyncAnthropicBedrock(
        api_key=key, aws_region=endpoint.region, default_headers=headers, **options
    )
    client.api_key = key  # Given None, the SDK reads the key's variable, and would send even an empty one.
    return client


def _vertex(sdk: ModuleType, endpoint: Endpoint, **options: Any) -> Any:
    return sdk.AsyncAnthropicVertex(
        access_token=_cloud_key(endpoint),
        region=endpoint.region,
        project_id=vertex_project(),
        default_headers=_with_own(_omitted(sdk, "ANTHROPIC_CUSTOM_HEADERS"), endpoint),
        **options,
    )


CLIENTS: dict[str, Callable[..., Any]] = {
    "openai": _openai,
    "anthropic": _anthropic,
    "bedrock": _bedrock,
    "vertex": _vertex,
}
"""The function that makes each kind of client. It takes the SDK, the endpoint, and options for the client."""


def _cloud_key(endpoint: Endpoint) -> str | None:
    """Return the key for a cloud's client, or None to let it use the credentials of the user's account."""
    return endpoint.key or (None if endpoint.official else NO_KEY)


def _omitted(sdk: ModuleType, variable: str, *names: str) -> dict[str, Any]:
    """Return default headers that leave out `names`, and those that an SDK reads from `variable`.

    They are meant for the SDK's own vendor, so they are not sent to any other server.
    """
    lines = os.environ.get(variable, "").split("\n")
    listed = [line.partition(":")[0].strip() for line in lines if ":" in line]
    return dict.fromkeys([*names, *listed], sdk.omit)


def _with_own(headers: dict[str, Any], endpoint: Endpoint) -> dict[str, Any]:
    """Return the headers with the entrant's own added. A later name replaces an earlier one in any case."""
    last = {name.lower(): value for name, value in [*headers.items(), *endpoint.headers.items()]}
    return {name: last[name.lower()] for name in [*headers, *endpoint.headers]}
