"""The most that a call can cost, and what it did cost."""

from tokenbrawl.agents.player import Fault
from tokenbrawl.agents.providers.model import UNMETERED_CAP
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays.records import Side
from tokenbrawl.replays.summary import is_free, usage_cost
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.bank import MAX_COUNT

FRAMING = 16
"""Tokens that an endpoint may add around each message, and the least cap that some take."""


def most_output(side: Side, cap: int | None) -> int:
    limits = side.get("overrides", {})
    sent = min(cap or UNMETERED_CAP, limits.get("max_output", MAX_COUNT))
    return int(max(sent, limits.get("min_cap", FRAMING)))


def most_cost(side: Side, prompt_tokens: float, output_tokens: float) -> float:
    price = side["price"]
    dearest = max(price["input"], price["cache_read"], price["cache_write"])
    return (prompt_tokens * dearest + output_tokens * price["output"]) / 1e6


def prompt_bytes(turn: Turn) -> int:
    """No tokenizer makes more tokens than this of a turn's prompt."""
    return sum(len(message["content"].encode()) + FRAMING for message in turn.messages)


def most_for(side: Side, turn: Turn) -> float:
    """In dollars, and 0 where there is no price."""
    if is_free(side) or "price" not in side:
        return 0
    return most_cost(side, prompt_bytes(turn), most_output(side, turn.cap))


def answer_cost(side: Side, answer: Answer) -> float | None:
    """None if it is unknown. Servers that do not count often report zero."""
    return usage_cost(side, answer.usage if answer.usage and answer.usage.output else None)


def fault_cost(side: Side, fault: Fault) -> float | None:
    return usage_cost(side, fault.usage) if fault.usage or fault.maybe_billed else 0


def likely_cost(side: Side) -> float:
    """Roughly, for a side of a long match. It paces spending, and is never reported."""
    if is_free(side) or "price" not in side:
        return 0
    return most_cost(side, 50_000, (side["bank"] or UNMETERED_CAP) + 300)
