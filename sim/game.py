"""What the referee, the log and the agents know about a game."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

StateT = TypeVar("StateT")

Opening = tuple[int, ...]
Moves = tuple[str | None, ...]
"""One entry a side: its action, or None where it was not asked."""


class Result(NamedTuple):
    scores: tuple[float, ...]
    reason: str


class Gauge(NamedTuple):
    """A quantity that a display can draw as a bar without knowing the game."""

    name: str
    level: int
    full: int


class Game(Protocol[StateT]):
    """A game under one set of rules: immutable states and pure functions of them.

    A state is made of tuples, integers, strings and None, so that its JSON form can be hashed.
    """

    name: str
    version: int
    """Moves only when the same rules and actions would give a different match."""
    sides: int
    rules: Mapping[str, Any]
    """Plain data from which `make_game` builds this game again."""
    default_bank: int | None
    penalty: str
    """What a reply plays when its verdict is not `ok`."""

    def __hash__(self) -> int: ...

    def opening(self, seed: int) -> Opening: ...

    def start(self, opening: Opening) -> StateT:
        """The first state. Raises InputError for an opening that the rules do not allow."""

    def to_act(self, state: StateT) -> tuple[int, ...]:
        """The sides that are asked at this decision point: both, one or none."""

    def legal(self, state: StateT, side: int) -> tuple[str, ...]: ...

    def decisions_left(self, state: StateT, side: int) -> int:
        """The most decisions that the side can still be asked for, this one included."""

    def read(self, state: StateT, side: int, text: str, grammar: int) -> tuple[str | None, bool]:
        """The action that a reply, less its thinking, names (or None), and whether it is legal."""

    def step(self, state: StateT, moves: Moves) -> StateT: ...

    def result(self, state: StateT) -> Result | None: ...

    def observe(self, state: StateT, side: int) -> dict[str, Any]:
        """All that a side may know of the state, as plain data, from its own point of view."""

    def narrate(self, state: StateT, moves: Moves, names: Sequence[str]) -> str:
        """What the moves led to, in a few words that every side may read."""

    def gauges(self, state: StateT, side: int) -> tuple[Gauge, ...]: ...

    def sketch(self, state: StateT, marks: Sequence[str]) -> str:
        """The state as one line for a spectator, with one mark for each side."""
