"""Letting a live display see the replies that are being streamed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from tokenbrawl.agents.providers.api import Received

_CHARACTERS_A_TOKEN = 4
_PIECES_SHOWN = 400


class ArrivingReply(NamedTuple):
    """A reply that a side's model is still writing."""

    side: int
    received: Received
    without_secrets: Callable[[str], str]

    @property
    def tokens(self) -> int:
        """A rough count of the tokens so far. The real count comes only when the reply ends."""
        return self.received.characters // _CHARACTERS_A_TOKEN

    @property
    def latest_text(self) -> str:
        """The last few hundred tokens of the reply, or of its reasoning if the reply has not begun."""
        pieces = self.received.text or self.received.reasoning
        return self.without_secrets("".join(pieces[-_PIECES_SHOWN:]))


_watched: ContextVar[dict[int, ArrivingReply] | None] = ContextVar("arriving_replies", default=None)


@contextmanager
def watch_arriving_replies() -> Iterator[Callable[[], list[ArrivingReply]]]:
    """Yield a function that lists the replies in flight, in every task that is started inside this block."""
    replies: dict[int, ArrivingReply] = {}
    token = _watched.set(replies)
    try:
        yield lambda: list(replies.values())
    finally:
        _watched.reset(token)


@contextmanager
def shown_while_arriving(reply: ArrivingReply) -> Iterator[None]:
    """Show a reply to the display that is watching, if any, for the length of this block."""
    replies = _watched.get()
    if replies is None:
        replies = {}
    replies[id(reply)] = reply
    try:
        yield
    finally:
        del replies[id(reply)]
