"""Seeded choices that come out the same on every Python, which the `random` module does not promise."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import TypeVar

T = TypeVar("T")


class Dice:
    def __init__(self, *key: int | str) -> None:
        self._key, self._rolls = "/".join(map(str, key)).encode(), 0

    def between(self, low: int, high: int) -> int:
        """Both ends included."""
        self._rolls += 1
        digest = blake2b(b"%b#%d" % (self._key, self._rolls), digest_size=16).digest()
        return low + int.from_bytes(digest) % (high - low + 1)

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        rest = list(items)
        return [rest.pop(self.between(0, len(rest) - 1)) for _ in items]
