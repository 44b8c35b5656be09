"""The messages of an agent or a spectator, and those that an agent gets."""

import threading
from typing import Annotated, Any, Generic, Literal, NotRequired, TypeVar

import msgpack
from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict

from tokenbrawl.sim.answer import ThoughtLimit
from tokenbrawl.sim.bank import Effort
from tokenbrawl.sim.errors import TokenbrawlError
from tokenbrawl.sim.ruling import Phase

T = TypeVar("T")
VERSION = 1
MAX_MESSAGE = 1 << 20
MOST_MATCHES, DEFAULT_MATCHES = 1000, 4
ANYONE = "anyone"
ASK, MEDIUM_EFFORT = "ask", "medium-effort"
"""What a client may list in `features`, with spaces between: buying thoughts, and the effort `medium`."""
Short = Annotated[str, Field(max_length=200)]


class Malformed(TokenbrawlError):
    pass


class Hello(TypedDict):
    type: Literal["hello"]
    protocol: int
    role: NotRequired[Literal["agent", "spectator"]]
    token: NotRequired[Short | None]
    name: NotRequired[Annotated[str, Field(max_length=64)] | None]
    agent: NotRequired[Short | None]
    matches: NotRequired[Annotated[int, Field(ge=1, le=MOST_MATCHES)]]
    features: NotRequired[Short | None]


class Answered(TypedDict):
    type: Literal["answer"]
    match: Short
    index: int
    text: str
    tokens: NotRequired[Annotated[int, Field(ge=0)] | None]
    reasoning: NotRequired[str | None]
    finish: NotRequired[Short | None]
    phase: NotRequired[Short | None]
    limited_by: NotRequired[ThoughtLimit | None]


class Challenge(TypedDict):
    type: Literal["challenge"]
    opponent: Short


class List(TypedDict):
    type: Literal["list"]
    meeting: NotRequired[Short | None]


class Watch(TypedDict):
    type: Literal["watch"]
    match: Short


class Result(TypedDict):
    type: Literal["result"]
    match: Short
    score: float
    reason: Short


class Welcome(TypedDict):
    type: Literal["welcome"]
    mode: str
    title: str
    game: str
    rules: dict[str, Any]
    name: str
    deadline: float
    opponents: list[str]
    playing: list[str]
    results: list[Result]


class Start(TypedDict):
    type: Literal["start"]
    match: Short
    game: str
    rules: dict[str, Any]
    opening: list[int]
    side: Literal[0, 1]
    opponent: str


class _Message(TypedDict):
    role: str
    content: str


class Request(TypedDict):
    type: Literal["request"]
    match: Short
    index: int
    observation: dict[str, Any]
    legal: Annotated[list[str], Field(min_length=1)]
    bank: int | None
    cap: int | None
    effort: Effort | None
    phase: NotRequired[Phase | None]
    reserve: NotRequired[Annotated[int, Field(ge=0)]]
    note: str | None
    seed: Annotated[int, Field(ge=0)]
    messages: Annotated[list[_Message], Field(min_length=2)]
    history: list[list[str | None]]


class Done(TypedDict):
    type: Literal["done"]
    champion: str
    rank: int


class Error(TypedDict):
    type: Literal["error"]
    code: str
    message: str
    fatal: bool


def call_of(request: Request) -> tuple[int, str]:
    """What tells a request from the others of its match. A decision's first call has no phase here."""
    phase = request.get("phase")
    return request["index"], phase if phase and phase != "instinct" else ""


FromClient = Hello | Answered | Challenge | List | Watch
ToAgent = Welcome | Start | Request | Result | Done | Error


class _Packers(threading.local):
    def __init__(self) -> None:
        self.pack = msgpack.Packer().pack


_PACKERS = _Packers()


def pack(message: Any) -> bytes:
    packed: bytes = _PACKERS.pack(message)
    return packed


class Reader(Generic[T]):
    """Reads one party's messages. A `flat` party may send no list or map inside one."""

    def __init__(self, kinds: Any, flat: bool = False) -> None:
        self._check = TypeAdapter[T](Annotated[kinds, Field(discriminator="type")]).validator.validate_python
        self._limits = {"max_array_len": 0, "max_map_len": 32, "object_hook": _flat} if flat else {}

    def read(self, data: str | bytes) -> T | None:
        """None for a type that this version does not know. Raises Malformed."""
        if isinstance(data, str):
            raise Malformed("Send msgpack in a binary frame, not text.")
        try:
            message: T = self._check(msgpack.unpackb(data, **self._limits), strict=True)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "union_tag_invalid":
                return None
            where = ".".join(map(str, problem["loc"][:4])) or "The message"
            raise Malformed(f"{where[:100]}: {problem['msg'][:200]}.") from None
        except (ValueError, TypeError, RecursionError, msgpack.UnpackException):
            raise Malformed(f"That is not one{' flat' * bool(self._limits)} msgpack map.") from None
        return message


def _flat(table: dict[str, Any]) -> dict[str, Any]:
    if dict in map(type, table.values()):
        raise ValueError
    return table
