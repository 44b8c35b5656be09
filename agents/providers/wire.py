"""The interface of an SDK's client, and the code that both clients share to send a call and read its result.

Neither SDK validates the body of an HTTP 200, so responses are read as raw JSON.
"""

import json
import math
import os
import time
from collections.abc import Awaitable, Mapping
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any, Protocol

from tokenbrawl.agents.player import Fault, Unreachable
from tokenbrawl.agents.prompts.template import Message
from tokenbrawl.agents.providers.endpoints import Endpoint
from tokenbrawl.sim.answer import Answer, storable

CONNECT_TIMEOUT = 10.0
NO_KEY = "no-key"
"""The dummy key that is sent when none is configured. Given no key, an SDK would send the provider's real one
from the environment.
"""


class Rejected(Exception):
    """The server answered with an error."""

    def __init__(self, status: int, body: Any, retry_after: float | None = None) -> None:
        if isinstance(body, list) and body:
            body = body[0]
        error = body.get("error", body) if isinstance(body, dict) else body
        message = error.get("message") if isinstance(error, dict) else error
        self.status = status
        self.message = str(message or error or "no reason given")
        self.detail = str(error)[:4000].lower()
        """The whole error in lower case, codes included, for searching with patterns."""
        self.retry_after = retry_after
        self.in_200: dict[str, Any] | None = None
        """The whole body, if the error came inside an HTTP 200."""


class ProviderClient(Protocol):
    """A client for one provider's API. Its calls raise Rejected, or Fault if no usable response came back."""

    async def complete(
        self,
        messages: list[Message],
        cap: dict[str, int],
        fields: dict[str, Any],
        timeout: float,
        cache_messages: bool,
    ) -> Answer:
        """Send one chat request, and return the model's reply.

        `cap` maps the name of the cap's field to its value, and `fields` holds any other request fields.
        `timeout` is in seconds. `cache_messages` says that all these messages will be sent again, so they are
        worth caching.
        """

    def read(self, body: dict[str, Any]) -> Answer:
        """Return whatever reply and usage a response's JSON body holds, even if it is incomplete."""

    async def describe(self) -> dict[str, Any]:
        """Return the server's information about the model, or an empty dict if the API has none."""

    async def models(self) -> list[str]:
        """Return the names of the models that the server offers."""

    async def close(self) -> None:
        """Close the client's connections."""


async def send(sdk: ModuleType, endpoint: Endpoint, request: Awaitable[Any]) -> dict[str, Any]:
    """Await a raw SDK request, and return the JSON object in its response.

    Raises Rejected if the server answers with an error, and Fault if it is unreachable or does not send JSON.
    """
    try:
        response = (await request).http_response
        content = await response.aread()
    except sdk.APIStatusError as error:
        response = error.response
        raise Rejected(
            response.status_code, _load(response.content, endpoint), _retry_after(response.headers)
        ) from None
    except sdk.APITimeoutError:
        raise Unreachable(f"The call to {endpoint.url} timed out.") from None
    except sdk.APIConnectionError as error:
        cause = str(error.__cause__ or "") or "the connection failed"
        sent = type(error.__cause__).__name__ != "ConnectError"
        raise Unreachable(
            f"Cannot reach {endpoint.url}: {cause.rstrip('.')}. Is it running?"
        ).mark_maybe_billed(sent) from None
    body = _load(content, endpoint)
    if not isinstance(body, dict):
        raise Fault(
            f"{endpoint.url} answered with something other than JSON: {str(body)[:80]!r}.", retry=True
        ).mark_maybe_billed()
    if body.get("error") and not (body.get("choices") or body.get("content")):
        raise error_in_200(body, body["error"], _retry_after(response.headers))
    return body


def error_in_200(body: dict[str, Any], error: Any, retry_after: float | None = None) -> Rejected:
    """Return a Rejected for an error in the body of an HTTP 200. Its status is its own code, or else 500."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    status = int(code) if len(code) == 3 and code.isdecimal() and code[0] in "45" else 500
    rejected = Rejected(status, {"error": error}, retry_after)
    rejected.in_200 = body
    return rejected


def _load(content: bytes, endpoint: Endpoint) -> Any:
    """Parse a response's body as JSON, or else return it as text. Any copy of the API key is removed."""
    text = content.decode(errors="replace")
    # Some servers repeat the key. One too short to be a secret could match a word of the reply.
    if endpoint.key and len(endpoint.key) >= 8:
        escaped = json.dumps(endpoint.key)[1:-1]
        for form in (endpoint.key, escaped, escaped.replace("/", "\\/")):
            text = text.replace(form, "[key]")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a `Retry-After` header asks to wait, or None if it is absent or invalid."""
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(0.0, seconds) if math.isfinite(seconds) else None


def environment_headers(variable: str) -> list[str]:
    """Return the names of the extra headers that an SDK reads from an environment variable.

    They are meant for the provider's own address, so a client leaves them out when it calls another server.
    """
    lines = os.environ.get(variable, "").split("\n")
    return [line.partition(":")[0].strip() for line in lines if ":" in line]


def as_dict(value: Any) -> dict[str, Any]:
    """Return the value if it is a dict, and otherwise an empty dict."""
    return value if isinstance(value, dict) else {}


def join_parts(parts: Any, kind: str) -> str:
    """Join the text of a message's content parts of one kind, `text` or `thinking`."""
    if isinstance(parts, str):
        return storable(parts) if kind == "text" else ""
    found = []
    for part in parts if isinstance(parts, list) else []:
        if isinstance(part, str) and kind == "text":
            found.append(part)
        elif as_dict(part).get("type") in (kind, f"output_{kind}"):
            inner = part.get(kind)
            found.append(inner if isinstance(inner, str) else join_parts(inner, "text"))
    return storable(("" if kind == "text" else "\n").join(found))


def provenance(body: Mapping[str, Any], finish: Any) -> dict[str, Any]:
    """Return the model's name and the finish reason as the provider gave them, for the log."""
    given = {"model": body.get("model"), "finish_reason": finish}
    return {key: storable(value[:200]) for key, value in given.items() if isinstance(value, str)}


def model_names(body: Mapping[str, Any]) -> list[str]:
    """Return the names in a response that lists models."""
    listed = body.get("data")
    return [str(as_dict(item).get("id")) for item in listed] if isinstance(listed, list) else []
