"""The shapes of a Command Log's records, and their making. docs/log-format.md is the reference."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from tokenbrawl.sim.answer import Answer, Finish, ThoughtLimit, Usage
from tokenbrawl.sim.bank import INSTINCT_CAP, MAX_BANK, MAX_COUNT, Budget, Effort, Metering, Pacing
from tokenbrawl.sim.game import Game, Opening
from tokenbrawl.sim.grammar import LATEST_GRAMMAR, LATEST_WORDING
from tokenbrawl.sim.match import Match
from tokenbrawl.sim.ruling import Phase, Ruling, Verdict

FORMAT_VERSION = 2
MAX_NESTING = 16

Kind = Literal["model", "bot", "stand-in", "custom", "remote", "person"]
SCRIPTS: tuple[Kind, ...] = ("bot", "stand-in")
METERING: Mapping[Kind, Metering] = {
    "model": "provider",
    "bot": "none",
    "stand-in": "self-reported",
    "custom": "self-reported",
    "remote": "self-reported",
    "person": "none",
}


def check_plain(value: Any, depth: int = 0) -> Any:
    """Return `value` if both msgpack and JSON can hold it, or raise ValueError."""
    if depth > MAX_NESTING:
        raise ValueError(f"it is nested more than {MAX_NESTING} deep")
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        for item in value.values():
            check_plain(item, depth + 1)
    elif isinstance(value, list):
        for item in value:
            check_plain(item, depth + 1)
    elif isinstance(value, int | float):
        if not abs(value) < (math.inf if isinstance(value, float) else 2**63):
            raise ValueError("it holds a number that is out of range")
    elif not (value is None or isinstance(value, str)):
        raise ValueError("it holds something other than text, numbers, lists and tables")
    return value


Plain = Annotated[dict[str, Any], AfterValidator(check_plain)]
Count = Annotated[int, Field(ge=0, le=MAX_COUNT)]
Cap = Annotated[int, Field(ge=1, le=MAX_BANK)]
Dollars = Annotated[float, Field(ge=0, le=1e6)]


class Price(TypedDict):
    """Dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars
    cache_write: Dollars


class Calibration(TypedDict):
    """An agent's typical tokens for an instinct and for a thought, and what it took to measure them."""

    instinct: Cap
    thought: Cap
    stops_thinking: bool
    calls: Count
    tokens: Count
    cost_usd: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None


class SideInAnyVersion(TypedDict):
    name: str
    kind: Kind
    provider: str
    model: str
    bank: Annotated[int, Field(ge=0, le=MAX_BANK)] | None
    cap: NotRequired[Cap]
    endpoint: NotRequired[str]
    params: NotRequired[Plain]
    overrides: NotRequired[Plain]
    price: NotRequired[Price]
    source: NotRequired[str]


class Side(SideInAnyVersion):
    pacing: Pacing
    offered: NotRequired[Pacing]
    """The event's pacing, where a remote entrant's client could not play under it."""
    effort: NotRequired[Effort]
    reflex: NotRequired[str]
    """The bot that plays for it in Reflex Mode."""
    thoughts: NotRequired[Count]
    """The size of its bank in typical thoughts. `bank` is None until calibration has measured them."""
    max_thought: NotRequired[Cap]
    instinct_cap: NotRequired[Cap]
    calibration: NotRequired[Calibration]


class Origin(TypedDict):
    """The match that this one branches from, and its moves up to the branch."""

    log: str
    hash: str | None
    agents: list[str]
    moves: list[list[str | None]]


class HeaderInAnyVersion(TypedDict):
    type: Literal["header"]
    format: Literal["tokenbrawl"]
    version: int
    program: str
    date: str
    game: str
    game_version: int
    rules: Plain
    seed: int
    opening: list[int]
    prompt: str
    own_prompt: NotRequired[bool]
    conversation: NotRequired[bool]
    origin: NotRequired[Origin]
    stop: NotRequired[Annotated[int, Field(ge=1)]]
    salt: NotRequired[Annotated[str, Field(pattern="^[0-9a-f]{32}$")]]


class Header(HeaderInAnyVersion):
    grammar: int
    wording: int
    """The version of the words that code puts into the prompt, such as `$rules`."""
    agents: list[Side]


class UsageRecord(TypedDict):
    output: Count
    input: Count | None
    cache_read: Count
    cache_write: Count
    reasoning: Count


class ReplyInAnyVersion(TypedDict):
    type: Literal["reply"]
    index: int
    side: int
    text: str
    reasoning: NotRequired[str]
    usage: NotRequired[UsageRecord]
    finish: NotRequired[Finish]
    sent_cap: NotRequired[Count]
    call: NotRequired[Plain]
    cap: int | None
    tokens: int
    metering: str
    verdict: str
    action: str
    bank: int | None


class ReplyRecord(ReplyInAnyVersion):
    phase: NotRequired[Phase]
    asked: NotRequired[Count]
    limited_by: NotRequired[ThoughtLimit]
    bot: NotRequired[str]


class FaultRecord(TypedDict):
    type: Literal["fault"]
    index: int
    side: int
    message: str
    text: NotRequired[str]
    usage: NotRequired[UsageRecord]


class ForfeitRecord(TypedDict):
    type: Literal["forfeit"]
    index: int
    sides: Annotated[list[int], Field(min_length=1)]


class OverflowRecord(TypedDict):
    type: Literal["overflow"]
    index: int
    side: int


class SealedReply(TypedDict):
    cap: Count | None
    tokens: Count
    verdict: Verdict
    action: str


class SealedRecord(TypedDict):
    """A decision less its words, for a live spectator. A log never holds one."""

    type: Literal["sealed"]
    index: int
    side: int
    cap: Count | None
    tokens: Count
    metering: Metering
    verdict: Verdict
    action: str
    bank: Count | None
    instinct: NotRequired[SealedReply]
    thought: NotRequired[SealedReply]
    asked: NotRequired[Count]
    bot: NotRequired[str]


class EndRecord(TypedDict):
    type: Literal["end"]
    scores: list[float]
    reason: str
    hash: str


Record = Header | ReplyRecord | FaultRecord | ForfeitRecord | OverflowRecord | EndRecord


@cache
def program_version() -> str:
    return version("tokenbrawl")


def header(
    game: Game[Any],
    seed: int,
    opening: Opening,
    prompt: str,
    agents: Sequence[Side],
    grammar: int = LATEST_GRAMMAR,
    wording: int = LATEST_WORDING,
) -> Header:
    made: Header = {
        "type": "header",
        "format": "tokenbrawl",
        "version": FORMAT_VERSION,
        "program": program_version(),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "game": game.name,
        "game_version": game.version,
        "rules": dict(game.rules),
        "seed": seed,
        "opening": list(opening),
        "grammar": grammar,
        "wording": wording,
        "prompt": prompt,
        "agents": list(agents),
    }
    if game.conversational:
        made["conversation"] = True
    return made


def luck(header: Header) -> int:
    """What agents' randomness comes from. A server adds a salt, which only the finished log reveals."""
    return header["seed"] + (int(header.get("salt", "0"), 16) << 64)


def budget(side: Side) -> Budget:
    return Budget(
        side["bank"],
        side["pacing"],
        METERING[side["kind"]],
        side.get("cap"),
        side.get("effort"),
        side.get("reflex"),
        side.get("instinct_cap", INSTINCT_CAP),
        side["calibration"]["thought"] if "calibration" in side else None,
        side.get("max_thought"),
        side["calibration"]["instinct"] if "calibration" in side else None,
    )


def reply(ruling: Ruling) -> ReplyRecord:
    """The record of one reply. A decision under `ask` has one for each of its `replies`."""
    text, reasoning, usage, finish, sent_cap, call, limited_by = ruling.answer
    record: ReplyRecord = {
        "type": "reply",
        "index": ruling.decision,
        "side": ruling.side,
        "text": text,
        "cap": ruling.cap,
        "tokens": ruling.tokens,
        "metering": ruling.metering,
        "verdict": ruling.verdict,
        "action": ruling.action,
        "bank": ruling.bank,
    }
    if reasoning:
        record["reasoning"] = reasoning
    if usage:
        record["usage"] = cast(UsageRecord, usage._asdict())
    if finish != "stop":
        record["finish"] = finish
    if sent_cap is not None:
        record["sent_cap"] = sent_cap
    if call:
        record["call"] = call
    if ruling.phase:
        record["phase"] = ruling.phase
        if ruling.asked:
            record["asked"] = ruling.asked
        if limited_by:
            record["limited_by"] = limited_by
    if ruling.bot:
        record["bot"] = ruling.bot
    return record


def sealed(ruling: Ruling) -> dict[str, Any]:
    """A decision's record for a spectator who may not read its words yet."""
    whole: Mapping[str, Any] = reply(ruling)
    record = {key: whole[key] for key in SealedRecord.__annotations__ if key in whole} | {"type": "sealed"}
    for name, part in (("instinct", ruling.instinct), ("thought", ruling.thought)):
        if part:
            record[name] = {key: getattr(part, key) for key in SealedReply.__annotations__}
    return record


def fault(index: int, side: int, message: str, partial: Answer | None) -> FaultRecord:
    record: FaultRecord = {"type": "fault", "index": index, "side": side, "message": message}
    if partial and partial.text:
        record["text"] = partial.text
    if partial and partial.usage:
        record["usage"] = cast(UsageRecord, partial.usage._asdict())
    return record


def answer_of(record: ReplyRecord) -> Answer:
    usage = record.get("usage")
    return Answer(
        record["text"],
        record.get("reasoning", ""),
        Usage(**usage) if usage else None,
        record.get("finish", "stop"),
        record.get("sent_cap"),
        record.get("call"),
        record.get("limited_by"),
    )


def end(match: Match) -> EndRecord:
    assert match.result is not None
    scores, reason = match.result
    return {"type": "end", "scores": list(scores), "reason": reason, "hash": match.hash()}
