"""The standings that spectators see, and telling them when those have changed."""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import Any

from tokenbrawl.agents.remote.messages import pack
from tokenbrawl.server.host.spectator_messages import BoardMessage

_MOST_PACKED = 256


class Board:
    """Changes are published together, as a numbered edition. `describe` is called at most once for each."""

    def __init__(self, describe: Callable[[], BoardMessage]) -> None:
        self.edition = 0
        self.listeners: set[asyncio.Event] = set()
        """Each is set when a new edition is published."""
        self._describe, self._changed, self._next_edition_at = describe, False, 0.0
        self._message: BoardMessage | None = None
        self._packed: dict[Hashable, bytes] = {}

    def mark_changed(self) -> None:
        self._changed = True

    def publish_if_due(self, now: float) -> None:
        if self._changed and now >= self._next_edition_at:
            self.publish()

    def publish(self) -> None:
        self.edition, self._changed, self._message = self.edition + 1, False, None
        self._packed.clear()
        for listener in self.listeners:
            listener.set()

    def message(self) -> BoardMessage:
        """Return this edition. One that is slow to work out delays the next, so that matches come first."""
        if self._message is None:
            began = time.monotonic()
            self._message = self._describe()
            self._next_edition_at = began + 50 * (time.monotonic() - began)
        return self._message

    def packed(self, key: Hashable, make: Callable[[], Any]) -> bytes:
        """Return a message as bytes, which all spectators share until the next edition."""
        if key not in self._packed:
            if len(self._packed) > _MOST_PACKED:
                self._packed.clear()
            self._packed[key] = pack(make())
        return self._packed[key]
