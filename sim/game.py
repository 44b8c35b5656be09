"""What the referee, the log and the agents know about a game."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self, TypeVar

from tokenbrawl.sim.grammar.base import Grammar
from tokenbrawl.sim.solving import Solver

StateT = TypeVar("StateT")

Opening = tuple[int, ...]
Moves = tuple[str | None, ...]
"""One entry a side: its action, or None where it was not asked."""


class Result(NamedTuple):
    """`scores` has one for each side, or none if the match stopped with no outcome."""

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
    docs/adding-a-game.md says what else a game needs.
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
    endings: Mapping[str, str]
    """Words for each `reason` in its results but `draw`. With two sides they follow "wins": "on health".
    With one side they are a whole sentence without its full stop."""
    hidden: bool = False
    """The state holds more than a player may know, so grades are hindsight and would give it away."""
    conversational: bool = False
    """A player needs its earlier turns, so by default they stay in its prompt."""

    @classmethod
    def from_data(cls, rules: Mapping[str, Any], source: str) -> Self:
        """Make the game from a ruleset. Raises an InputError that starts with `source` if it is not valid."""

    def __hash__(self) -> int:
        return id(self)

    def opening(self, seed: int) -> Opening: ...

    def start(self, opening: Opening) -> StateT:
        """The first state. Raises InputError for an opening that the rules do not allow."""

    def to_act(self, state: StateT) -> tuple[int, ...]:
        """The sides that are asked at this decision point: both, one or none."""

    def legal(self, state: StateT, side: int) -> tuple[str, ...]: ...

    def decisions_left(self, state: StateT, side: int) -> int:
        """The decisions that an even pace must allow for, this one included. The side may know it."""

    def most_left(self, state: StateT, side: int) -> int:
        """The most decisions that the side can still be asked for. It bounds a cost, and is not shown."""
        return self.decisions_left(state, side)

    def read(self, state: StateT, side: int, text: str, grammar: Grammar) -> tuple[str | None, bool]:
        """The action that a reply, less its thinking, names (or None), and whether it is legal."""

    def say(self, action: str) -> str:
        """A well-formed reply that plays the action. The action alone must be read as one too."""
        return action

    def step(self, state: StateT, moves: Moves) -> StateT: ...

    def result(self, state: StateT) -> Result | None: ...

    def observe(self, state: StateT, side: int) -> dict[str, Any]:
        """All that a side may know of the state, as plain data, from its own point of view."""

    def narrate(self, state: StateT, moves: Moves, names: Sequence[str]) -> str:
        """What the moves led to, in a few words that every side may read."""

    def solver(self) -> Solver:
        """The exact solution, worked out on first need. Raises TooLarge."""

    def review(self, turns: Sequence[tuple[StateT, Moves]], last: StateT) -> dict[str, Any]:
        """What a finished match shows beyond its result, such as why it was lost."""
        return {}

    def gauges(self, state: StateT, side: int) -> tuple[Gauge, ...]: ...

    def sketch(self, state: StateT, marks: Sequence[str]) -> str:
        """The state as one line for a spectator, with one mark for each side."""
