"""What the two SDKs have in common: how a call is made, and how it can fail.

Neither SDK validates a 200, so responses are read as raw JSON.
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
"""Sent where no key is named: without one, an SDK would reach for the provider's own."""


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
        """The whole error, codes included, to search."""
        self.retry_after = retry_after
        self.in_200: dict[str, Any] | None = None
        """The whole body, if the error came inside an HTTP 200."""


class Wire(Protocol):
    """One SDK's client. Its calls raise Rejected, or Fault if no usable answer came back."""

    async def complete(
        self,
        messages: list[Message],
        cap: dict[str, int],
        fields: dict[str, Any],
        timeout: float,
        growing: bool,
    ) -> Answer: ...

    def read(self, body: dict[str, Any]) -> Answer:
        """Whatever reply and usage a response holds."""

    async def describe(self) -> dict[str, Any]:
        """What the server says of the model, if anything."""

    async def models(self) -> list[str]: ...

    async def close(self) -> None: ...


async def send(sdk: ModuleType, endpoint: Endpoint, request: Awaitable[Any]) -> dict[str, Any]:
    """The JSON object that a raw SDK request returns."""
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
        raise Unreachable(f"Cannot reach {endpoint.url}: {cause.rstrip('.')}. Is it running?").unaccounted(
            sent
        ) from None
    body = _load(content, endpoint)
    if not isinstance(body, dict):
        raise Fault(
            f"{endpoint.url} answered with something other than JSON: {str(body)[:80]!r}.", retry=True
        ).unaccounted()
    if body.get("error") and not (body.get("choices") or body.get("content")):
        raise inside_200(body, body["error"], _retry_after(response.headers))
    return body


def inside_200(body: dict[str, Any], error: Any, retry_after: float | None = None) -> Rejected:
    """An error in the body of a 200. It counts as a server's error unless it carries its own status."""
    code = str(error.get("code")) if isinstance(error, dict) else ""
    status = int(code) if len(code) == 3 and code.isdecimal() and code[0] in "45" else 500
    rejected = Rejected(status, {"error": error}, retry_after)
    rejected.in_200 = body
    return rejected


def _load(content: bytes, endpoint: Endpoint) -> Any:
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
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(0.0, seconds) if math.isfinite(seconds) else None


def ambient_headers(variable: str) -> list[str]:
    """The headers that an SDK takes from the environment. They are meant for the provider's own address."""
    lines = os.environ.get(variable, "").split("\n")
    return [line.partition(":")[0].strip() for line in lines if ":" in line]


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def joined(parts: Any, kind: str) -> str:
    """The text of the content parts of one kind: `text` or `thinking`."""
    if isinstance(parts, str):
        return storable(parts) if kind == "text" else ""
    found = []
    for part in parts if isinstance(parts, list) else []:
        if isinstance(part, str) and kind == "text":
            found.append(part)
        elif table(part).get("type") in (kind, f"output_{kind}"):
            inner = part.get(kind)
            found.append(inner if isinstance(inner, str) else joined(inner, "text"))
    return storable(("" if kind == "text" else "\n").join(found))


def provenance(body: Mapping[str, Any], finish: Any) -> dict[str, Any]:
    """The model's name and the finish reason, as the provider gave them."""
    given = {"model": body.get("model"), "finish_reason": finish}
    return {key: storable(value[:200]) for key, value in given.items() if isinstance(value, str)}


def model_names(body: Mapping[str, Any]) -> list[str]:
    listed = body.get("data")
    return [str(table(item).get("id")) for item in listed] if isinstance(listed, list) else []
