"""An entrant's settings: the agent's name and whatever else it sets for itself."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from tokenbrawl.sim.bank import MAX_BANK, Pacing
from tokenbrawl.sim.settings import Settings

Dollars = Annotated[float, Field(ge=0, le=1e6)]
Effort = Literal["off", "low", "high"]
CapField = Literal["max_tokens", "max_completion_tokens"]

_OURS = ("model", "messages", "system", "stream", "n", "max_tokens", "max_completion_tokens")
_SECRET = ("api_key", "apikey", "key", "authorization", "headers", "extra_headers")


class Price(Settings):
    """Dollars for a million tokens. Cached tokens cost as much as other input unless priced."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class Entrant(Settings):
    agent: str
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    bank: Annotated[int, Field(ge=0, le=MAX_BANK)] | None = None
    pacing: Pacing = "own"
    key_env: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    price: Price | None = None
    timeout: Annotated[float, Field(gt=0)] | None = None
    cap_field: CapField | None = None
    min_cap: Annotated[int, Field(ge=1, le=4096)] | None = None
    max_output: Annotated[int, Field(ge=1)] | None = None
    efforts: dict[Effort, list[dict[str, Any]]] = Field(default_factory=dict)

    @field_validator("params")
    @classmethod
    def _not_ours(cls, params: dict[str, Any]) -> dict[str, Any]:
        for key in params:
            if key in _OURS:
                raise ValueError(f"the referee sets {key!r} itself")
            if key.lower() in _SECRET:
                raise ValueError("they are written to the log, so they cannot hold a key. Use key_env")
        return params

    @field_validator("key_env")
    @classmethod
    def _a_variable(cls, name: str | None) -> str | None:
        # The value is not repeated: someone who gets this wrong has probably pasted the key.
        if name is not None and not (name.isascii() and name.isidentifier() and name == name.upper()):
            raise ValueError("give the upper-case name of an environment variable, not the key itself")
        return name
