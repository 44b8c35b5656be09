"""What an agent hands to the referee."""

from typing import Any, Literal, NamedTuple

from tokenbrawl.sim.bank import MAX_COUNT

MAX_TEXT_BYTES = 1 << 20
SMALLEST_CONTEXT = 1500
"""No model is taken to have run out of context with fewer tokens than this."""

Finish = Literal["stop", "length", "refusal", "other"]
ThoughtLimit = Literal["budget", "reserve", "effort"]
"""How a thought was kept within its cap: by the endpoint's thinking budget, by holding back a reserve for
the answer, or only by the choice of effort."""


class Usage(NamedTuple):
    """Token counts as reported. `output` includes `reasoning`; `input` includes both cache counts."""

    output: int
    input: int | None = None
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0


class Answer(NamedTuple):
    text: str
    reasoning: str = ""
    usage: Usage | None = None
    finish: Finish = "stop"
    sent_cap: int | None = None
    """The cap in the request, where the endpoint would not take the true one."""
    call: dict[str, Any] | None = None
    """What was sent and who answered. It goes into the log; the rules never read it."""
    limited_by: ThoughtLimit | None = None
    """For a model's thought. Under `budget` or `reserve`, one that is cut off is asked for its answer."""


def storable(text: str) -> str:
    """Text that a log can hold: lone surrogates replaced, and the middle of an enormous one cut out."""
    return shortened(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), MAX_TEXT_BYTES)


def shortened(text: str, most_bytes: int) -> str:
    data, half = text.encode(), most_bytes // 2 - 32
    if len(data) <= most_bytes:
        return text
    return (b"%b\n[%d bytes cut]\n%b" % (data[:half], len(data) - 2 * half, data[-half:])).decode(
        errors="ignore"
    )


def count(value: object) -> int | None:
    """A reported token count that a log can hold, or None if it is no count at all."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        return None
    return min(value, MAX_COUNT)
