"""Answers that have been paid for, kept on disk until their match is over."""

import os
import secrets
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from platformdirs import user_state_path

from tokenbrawl.sim.errors import InputError


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]


def _home() -> Path:
    return Path(os.environ.get("TOKENBRAWL_STATE") or user_state_path("tokenbrawl", appauthor=False))


def _cannot(error: OSError) -> InputError:
    return InputError(
        f"Cannot keep answers in {_home()}: {error.strerror}. Name a folder in TOKENBRAWL_STATE."
    )


def arena_token(url: str, name: str) -> str:
    """The same for each visit under a name, so that a match can be rejoined."""
    path = _home() / f"arena-{_digest(f'{url} {name}')}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="ascii") as file:
            if not (token := file.read()):
                file.write(token := secrets.token_urlsafe(24))
        return token
    except OSError as error:
        raise _cannot(error) from None


class Journal:
    def __init__(self, token: str, on_disk: bool) -> None:
        self._folder = _home() / f"answers-{_digest(token)}" if on_disk else None
        self._kept: dict[str, dict[int, bytes]] = {}
        try:
            if self._folder:
                self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise _cannot(error) from None

    def get(self, match: str, index: int) -> bytes | None:
        if self._folder and index not in self._kept.get(match, ()):
            with suppress(OSError):
                return (self._folder / f"{_digest(match)}-{index}").read_bytes()
        return self._kept.get(match, {}).get(index)

    def keep(self, match: str, index: int, answer: bytes) -> None:
        """A disk that fails must not stop the answer from being sent."""
        self._kept.setdefault(match, {})[index] = answer
        if self._folder:
            with suppress(OSError):
                partial = self._folder / f"{_digest(match)}-{index}.part"
                with partial.open("wb") as file:
                    file.write(answer)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(partial.with_suffix(""))

    def forget(self, match: str) -> None:
        self._kept.pop(match, None)
        for path in self._folder.glob(f"{_digest(match)}-*") if self._folder else ():
            with suppress(OSError):
                path.unlink()
