"""Answers that have been paid for, kept on disk until their match is over."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from tokenbrawl.agents.remote.messages import Request, call_of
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


class AnswerStore:
    """`agent` names whose answers these are. It is None for one that can answer again for nothing."""

    def __init__(self, token: str, agent: str | None) -> None:
        self._home, self._agent = _home() / f"answers-{_digest(token)}", agent
        self._kept: dict[str, dict[tuple[int, str], bytes]] = {}

    @contextmanager
    def held(self) -> Iterator[None]:
        """A second client with the token would be asked again for what the first is still paying for."""
        lock = FileLock(f"{self._home}.lock", blocking=False)
        try:
            self._home.mkdir(parents=True, exist_ok=True, mode=0o700)
            lock.acquire()
        except Timeout:
            raise InputError(
                "That entrant is playing from this machine already. Stop it first; "
                "or in an arena, give this one a name of its own, as with -a name=NAME."
            ) from None
        except OSError as error:
            raise _cannot(error) from None
        try:
            yield
        finally:
            lock.release()

    def _path(self, request: Request) -> Path:
        # An id may come round again in another event, so the question and the agent must be the same too.
        index, phase = call_of(request)
        question = _digest(f"{self._agent} {index}{phase} {request['messages'][-1]['content']}")
        return self._home / f"{_digest(request['match'])}-{question}"

    def get(self, request: Request) -> bytes | None:
        answer = self._kept.get(request["match"], {}).get(call_of(request))
        if answer is None and self._agent:
            with suppress(OSError):
                return self._path(request).read_bytes()
        return answer

    def keep(self, request: Request, answer: bytes) -> None:
        """A disk that fails must not stop the answer from being sent."""
        self._kept.setdefault(request["match"], {})[call_of(request)] = answer
        if self._agent:
            with suppress(OSError):
                partial = self._path(request).with_suffix(".part")
                with partial.open("wb") as file:
                    file.write(answer)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(partial.with_suffix(""))

    def forget(self, match: str) -> None:
        self._kept.pop(match, None)
        for path in self._home.glob(f"{_digest(match)}-*") if self._agent else ():
            with suppress(OSError):
                path.unlink()
