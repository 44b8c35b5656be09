"""The records of a Command Log: their shapes, and their making. docs/log-format.md is the reference."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from tokenbrawl.replays.frames import LogError
from tokenbrawl.sim import grammar
from tokenbrawl.sim.answer import Answer, Finish, Usage
from tokenbrawl.sim.bank import MAX_BANK, MAX_COUNT, Budget, Metering, Pacing
from tokenbrawl.sim.game import Game, Opening
from tokenbrawl.sim.match import Match, Ruling, Verdict

FORMAT_VERSION = 1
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
Dollars = Annotated[float, Field(ge=0, le=1e6)]


class Price(TypedDict):
    """Dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cache_read: Dollars
    cache_write: Dollars


class Side(TypedDict):
    name: str
    kind: Kind
    provider: str
    model: str
    bank: Annotated[int, Field(ge=0, le=MAX_BANK)] | None
    pacing: Pacing
    cap: NotRequired[Annotated[int, Field(ge=1, le=MAX_BANK)]]
    endpoint: NotRequired[str]
    params: NotRequired[Plain]
    overrides: NotRequired[Plain]
    price: NotRequired[Price]
    source: NotRequired[str]


class Origin(TypedDict):
    """The match that this one branches from, and its moves up to the branch."""

    log: str
    hash: str | None
    agents: list[str]
    moves: list[list[str | None]]


class Header(TypedDict):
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
    grammar: int
    prompt: str
    own_prompt: NotRequired[bool]
    conversation: NotRequired[bool]
    origin: NotRequired[Origin]
    stop: NotRequired[Annotated[int, Field(ge=1)]]
    salt: NotRequired[Annotated[str, Field(pattern="^[0-9a-f]{32}$")]]
    agents: list[Side]


class UsageRecord(TypedDict):
    output: Count
    input: Count | None
    cache_read: Count
    cache_write: Count
    reasoning: Count


class ReplyRecord(TypedDict):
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


class SealedRecord(TypedDict):
    """A reply less its words, for a live spectator. A log never holds one."""

    type: Literal["sealed"]
    index: int
    side: int
    cap: Count | None
    tokens: Count
    metering: Metering
    verdict: Verdict
    action: str
    bank: Count | None


class EndRecord(TypedDict):
    type: Literal["end"]
    scores: list[float]
    reason: str
    hash: str


Record = Header | ReplyRecord | FaultRecord | ForfeitRecord | OverflowRecord | EndRecord
_RECORD: TypeAdapter[Record] = TypeAdapter(Annotated[Record, Field(discriminator="type")])


def parse(raw: Any) -> Record:
    """Check the shape of a decoded record. Unknown keys are dropped."""
    if isinstance(raw, dict) and raw.get("type") == "header" and raw.get("format") == "tokenbrawl":
        found = raw.get("version")
        if isinstance(found, int) and found != FORMAT_VERSION:
            raise LogError(f"its format version is {found}; this program reads {FORMAT_VERSION}. Upgrade it")
    try:
        return _RECORD.validate_python(raw, strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(str(part) for part in problem["loc"]) or "type"
        raise LogError(f"a record is malformed at {where}: {problem['msg'][:200]}") from None


def parse_live(raw: Any) -> Record | SealedRecord:
    if not (isinstance(raw, dict) and raw.get("type") == "sealed"):
        return parse(raw)
    try:
        return _sealed().validate_python(raw, strict=True)
    except ValidationError:
        raise LogError("a sealed record is malformed") from None


@cache
def _sealed() -> TypeAdapter[SealedRecord]:
    return TypeAdapter(SealedRecord)


@cache
def program_version() -> str:
    return version("tokenbrawl")


def header(game: Game[Any], seed: int, opening: Opening, prompt: str, agents: Sequence[Side]) -> Header:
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
        "grammar": grammar.VERSION,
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
    return Budget(side["bank"], side["pacing"], METERING[side["kind"]], side.get("cap"))


def reply(ruling: Ruling) -> ReplyRecord:
    text, reasoning, usage, finish, sent_cap, call = ruling.answer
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
    return record


def sealed(ruling: Ruling) -> dict[str, Any]:
    whole: Mapping[str, Any] = reply(ruling)
    return {key: whole[key] for key in SealedRecord.__annotations__} | {"type": "sealed"}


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
    )


def end(match: Match) -> EndRecord:
    assert match.result is not None
    scores, reason = match.result
    return {"type": "end", "scores": list(scores), "reason": reason, "hash": match.hash()}
