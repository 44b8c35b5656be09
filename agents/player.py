"""The two shapes that the referee knows: a player, which outlives matches, and its agent in one."""

import os
import re
from collections.abc import Awaitable, Callable
from typing import Any, Literal, Self

from tokenbrawl.agents.turn import Turn
from tokenbrawl.sim.answer import Answer, Usage, storable
from tokenbrawl.sim.errors import TokenbrawlError

Agent = Callable[[Turn], Answer | Awaitable[Answer]]
"""Returns the Answer itself if its player is `instant`, and otherwise an awaitable."""

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


class Fault(TokenbrawlError):
    """A call that produced no reply. It costs no bank. `retry` says whether trying again can help."""

    def __init__(self, message: str, *, retry: bool = False, after: float | None = None) -> None:
        for name, value in os.environ.items():
            if len(value.strip()) >= 12 and _SECRET_NAME.search(name):
                message = message.replace(value.strip(), "[key]")
        super().__init__(storable(" ".join(message.split())[:700]))
        self.retry = retry
        self.after = after
        self.limited = False
        """The endpoint is limiting the rate, for every caller."""
        self.maybe_billed = False
        """The request went out and no account of it came back."""
        self.partial: Answer | None = None
        """What came back with the error. It is not a move, but it may have been billed."""

    @property
    def usage(self) -> Usage | None:
        return self.partial.usage if self.partial else None

    def unaccounted(self, sent: bool = True) -> Self:
        self.maybe_billed = sent
        return self


class Unreachable(Fault):
    """No connection could be made, or it dropped."""

    def __init__(self, message: str) -> None:
        super().__init__(message, retry=True)


class Overflow(Fault):
    """The conversation no longer fits the model's context."""


class Player:
    """An entrant made ready to play: one of these serves all its matches."""

    instant = False
    """Its answers are immediate, free and repeatable, so the referee starts no task for them."""
    unpaid = False
    """Its answers are slow but cost nothing, so a match that is stopping does not wait for one."""
    keeps_answers = False
    """It keeps its own answers until the match is over, so a call needs no retry and no sync of the disk."""

    def __init__(
        self,
        name: str,
        kind: Literal["model", "bot", "stand-in", "custom", "remote", "person"],
        provider: str,
        model: str,
    ) -> None:
        self.info: dict[str, Any] = {"name": name, "kind": kind, "provider": provider, "model": model}
        """Who it is, for the log's header."""
        self.doubtful = False
        """Its first call may well fail, so it should be asked before anyone else's money is spent."""

    async def check(self) -> None:
        """Find out, at no cost, whether it can play. Raises Fault."""

    async def join(self) -> Agent:
        """Its agent for one match. Raises Fault."""
        raise NotImplementedError

    async def close(self) -> None:
        """Release its connections."""


class Scripted(Player):
    """A bot or stand-in: a pure function of the turn."""

    instant = True

    def __init__(self, name: str, act: Callable[[Turn], Answer]) -> None:
        provider, _, model = name.partition(":")
        super().__init__(name, "bot" if provider == "bot" else "stand-in", provider, model)
        self._act = act

    async def join(self) -> Agent:
        return self._act
