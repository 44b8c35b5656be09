"""The messages that a server sends to a spectator."""

from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict


class BoardMessage(TypedDict):
    type: Literal["board"]
    title: str
    mode: str
    started: bool
    entrants: list[dict[str, Any]]
    tournament: dict[str, Any] | None


class ListedMatch(TypedDict):
    match: str
    sides: Annotated[
        list[Annotated[list[str], Field(min_length=2, max_length=2)]], Field(min_length=2, max_length=2)
    ]
    score: float | None
    live: bool


class Matches(TypedDict):
    type: Literal["matches"]
    meeting: str | None
    matches: list[ListedMatch]


class Records(TypedDict):
    type: Literal["records"]
    match: str
    records: list[Any]
