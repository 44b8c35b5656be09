"""Working out a model's endpoint: its URL, the key to send there, and the request fields that it accepts."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

from tokenbrawl.agents.entrant import Entrant
from tokenbrawl.sim.errors import InputError

PROVIDERS: dict[str, dict[str, Any]] = tomllib.loads(
    (files(__package__) / "endpoints.toml").read_text(encoding="utf-8")
)


@dataclass(frozen=True)
class Endpoint:
    """Everything that is needed to call one model. endpoints.toml explains the fields from `efforts` on."""

    provider: str
    model: str
    sdk: str
    url: str
    official: bool
    """Whether `url` is the provider's own address, and not another server with the same API."""
    key_env: str | None
    key: str | None = field(repr=False)
    prices: str | None
    """The provider's name in the genai-prices table. None on another server, where list prices do
    not apply.
    """
    cap_field: str
    """The name of the request field that limits the tokens generated."""
    efforts: dict[str, list[dict[str, Any]]]
    instinct: list[dict[str, Any]]
    thought: list[dict[str, Any]]
    least_budget: int
    most_budget: int | None
    reasoning_hidden: bool


def resolve(provider: str, target: str, entrant: Entrant, need_key: bool = True) -> Endpoint:
    """Return the endpoint for `target`, which is `MODEL` or `MODEL@BASE_URL`, with the entrant's overrides.

    By default, a provider's key is sent only to that provider's own address.
    """
    known = PROVIDERS[provider]
    model, *given = re.split(r"@(?=https?://)", target, maxsplit=1, flags=re.IGNORECASE)
    if not model or "://" in model or re.search(r"@(localhost|[^/@]+:\d+)(/|$)", model):
        raise InputError(f"Write {provider}:MODEL or {provider}:MODEL@http://HOST:PORT/PATH.")
    url = _checked(given[0] if given else os.environ.get(known.get("url_env", "")) or known["url"])
    if known["sdk"] == "anthropic":
        url = url.removesuffix("/v1")  # The SDK adds it.
    official = url == known["url"]
    elsewhere = {} if official else known.get("elsewhere", {})
    key_env = entrant.key_env or (known.get("key_env") if official else None)
    here = known | elsewhere
    # An entrant that names its own switches knows its endpoint better than the defaults do.
    own_thinking = [
        switches for effort in ("low", "high", "medium") if (switches := entrant.efforts.get(effort))
    ]
    own_efforts = ({"medium": own_thinking[-1]} if own_thinking else {}) | dict(entrant.efforts.items())
    return Endpoint(
        provider=provider,
        model=model,
        sdk=known["sdk"],
        url=url,
        official=official,
        key_env=key_env,
        key=_key(key_env, f"{provider}:{model}") if key_env and need_key else None,
        prices=known.get("prices") if official else None,
        cap_field=entrant.cap_field or here["cap_field"],
        efforts=known["efforts"] | elsewhere.get("efforts", {}) | own_efforts,
        instinct=[] if "off" in entrant.efforts else here.get("instinct", []),
        thought=[] if own_thinking else here.get("thought", []),
        least_budget=here.get("least_budget", 1),
        most_budget=here.get("most_budget"),
        reasoning_hidden=here.get("reasoning_hidden", False),
    )


def _checked(url: str) -> str:
    """Return a base URL with no final slash. Raises InputError if it is malformed or may hold a secret."""
    # The URL is not repeated in these messages, since it may hold a key.
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise InputError("The base URL is malformed. Write it like http://localhost:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "A base URL goes into the log, so it cannot hold a password or a query. "
            "Put the key in an environment variable and name that with key_env."
        )
    return url.rstrip("/")


def _key(variable: str, agent: str) -> str:
    """Return the API key in an environment variable. Raises InputError if it is missing or garbled."""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(f"{agent} needs a key. Set the environment variable {variable}.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has. Paste the key again.")
    return key
