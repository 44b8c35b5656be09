"""What grading knows about a solved game, and how slow work reports its progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import accumulate
from typing import Any, NamedTuple, Protocol

from tokenbrawl.sim.errors import InputError


class TooLarge(InputError):
    """The rules can be played, but not solved."""


class Assessment(NamedTuple):
    """One side's decision under best play. `regrets`, `mix` and `outcomes` follow `legal`."""

    value: float
    legal: tuple[str, ...]
    regrets: Sequence[float]
    mix: Sequence[float]
    failing: float | None = None
    """The regret of what a failed reply plays, where the solver knows it."""
    outcomes: Sequence[str] = ()
    """What each action leads to, in a few words, where the game has such words."""

    @property
    def stakes(self) -> float:
        return sum(self.regrets) / len(self.regrets)

    def regret(self, action: str) -> float:
        """What a failed reply plays is not a legal action. Unless known, it counts as the worst one."""
        if action in self.legal:
            return self.regrets[self.legal.index(action)]
        return max(self.regrets) if self.failing is None else self.failing


def evenly(chosen: Sequence[bool]) -> list[float]:
    """The mix that plays each chosen action equally often."""
    return [wanted / sum(chosen) for wanted in chosen]


def draw(actions: Sequence[str], mix: Sequence[float], luck: float) -> str:
    """The action that a number from 0 to 1 picks from a mix."""
    for action, reached in zip(actions, accumulate(mix), strict=True):
        if luck < reached:
            return action
    return max(zip(mix, actions, strict=True))[1]


class Solver(Protocol):
    def value(self, state: Any) -> float:
        """Side 0's expected score under best play."""

    def assess(self, decisions: Sequence[tuple[Any, int]]) -> list[Assessment]:
        """For each state, the decision of the side given with it."""


Advance = Callable[[float], None]
"""Takes the share of the work that is done."""


class Watcher:
    """Hears of slow work. This one shows nothing."""

    @contextmanager
    def _silent(self) -> Iterator[Advance]:
        yield lambda _: None

    def task(self, label: str) -> AbstractContextManager[Advance]:
        return self._silent()

    def warn(self, message: str) -> None:
        pass


watcher: ContextVar[Watcher] = ContextVar("watcher", default=Watcher())  # noqa: B039 (it has no state)
"""A solve can start deep inside a bot or a report, so whoever owns the screen sets this."""
