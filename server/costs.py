"""The most that a call or a match can cost, and what a call did cost."""

from typing import NamedTuple

from tokenbrawl.agents.player import Fault
from tokenbrawl.agents.providers.endpoints import PROVIDERS
from tokenbrawl.agents.providers.model import UNMETERED_CAP
from tokenbrawl.agents.providers.switches import ANSWER_ROOM
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays.calibration import needs_calibration
from tokenbrawl.replays.records import Side
from tokenbrawl.replays.summary import is_free, usage_cost
from tokenbrawl.server.calibration import POSITIONS, longest_instinct
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.bank import INSTINCT_CAP, MAX_COUNT, REFLEX_CAP

BYTES_A_TOKEN = 3.5
"""The usual size of a token. It is used for estimates, and never for a bound."""
FRAMING = 16
"""Tokens that an endpoint may add around each message, and the least cap that some take."""


def most_output(side: Side, cap: int | None, thought: bool = False) -> int:
    """The most tokens that one call can generate. An endpoint may not take as low a cap as was wanted."""
    limits = side.get("overrides", {})
    sent = min(cap or UNMETERED_CAP, limits.get("max_output", MAX_COUNT))
    least_budget = PROVIDERS.get(side["provider"], {}).get("least_budget") if thought else None
    return int(max(sent, limits.get("min_cap", FRAMING), least_budget + ANSWER_ROOM if least_budget else 0))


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
    return most_cost(side, prompt_bytes(turn), most_output(side, turn.cap, turn.phase == "thought"))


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


def most_calls(side: Side, decisions: int) -> int:
    """Under `ask` a decision may take an instinct, a thought and, for a model, a call for its answer."""
    if side["pacing"] != "ask":
        return decisions
    return decisions * (3 if side["kind"] == "model" else 2)


def _most_bank(side: Side, decisions: int) -> int | None:
    """Until calibration has sized a bank, it may be as large as calibration's own caps allow."""
    if needs_calibration(side):
        return decisions * longest_instinct(side) + side["thoughts"] * side["max_thought"]
    return side["bank"]


def most_match_output(side: Side, decisions: int) -> int:
    """The most tokens that a side can generate in a match of so many decisions."""
    if (bank := _most_bank(side, decisions)) is None:
        return decisions * most_output(side, side.get("cap"))
    return bank + most_calls(side, decisions) * most_output(side, REFLEX_CAP, side["pacing"] == "ask")


def most_handed_back(side: Side, decisions: int) -> int:
    """The most tokens of cut-off thoughts that a match can send back to a model as part of a prompt."""
    return (_most_bank(side, decisions) or 0) if side["pacing"] == "ask" and side["kind"] == "model" else 0


class Work(NamedTuple):
    calls: int
    read: int
    written: int


def most_for_calibration(side: Side, prompt_tokens: int) -> Work:
    """At each position: an instinct, a thought, its answer, and a second instinct under a looser cap."""
    caps = (INSTINCT_CAP, side["max_thought"], REFLEX_CAP, longest_instinct(side))
    read = len(caps) * prompt_tokens + side["max_thought"]
    return Work(
        POSITIONS * len(caps), POSITIONS * read, POSITIONS * sum(most_output(side, cap, True) for cap in caps)
    )
