"""What grading knows about a solved game, and how slow work reports its progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol

from tokenbrawl.sim.errors import InputError


class TooLarge(InputError):
    """The rules can be played, but not solved."""


class Assessment(NamedTuple):
    """One side's decision under best play. `regrets` and `mix` follow `legal`."""

    value: float
    legal: tuple[str, ...]
    regrets: Sequence[float]
    mix: Sequence[float]

    @property
    def stakes(self) -> float:
        return sum(self.regrets) / len(self.regrets)

    def regret(self, action: str) -> float:
        """What a failed reply plays is not a legal action, and counts as the worst one."""
        return self.regrets[self.legal.index(action)] if action in self.legal else max(self.regrets)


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
