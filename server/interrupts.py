"""Running async work from plain code, so that Ctrl-C stops it without losing a reply that is paid for."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from rich.console import Console

from tokenbrawl.server.retry import RetryPolicy
from tokenbrawl.sim.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")
INTERRUPTED = "Interrupted."
STOPPING = "Stopping once the replies in flight are saved. Ctrl-C again abandons them."

_our_loop = ContextVar("our_loop", default=False)
"""True inside a `blocking` function. Elsewhere the loop is the caller's, and so are its signals."""


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """Make the plain twin of an async function.

    When interrupted, the twin raises KeyboardInterrupt, whose `__cause__` is the Suspended if there is one.
    """

    async def main(*args: P.args, **kwargs: P.kwargs) -> T | KeyboardInterrupt:
        _our_loop.set(True)
        try:
            return await function(*args, **kwargs)
        except asyncio.CancelledError as cancelled:
            interrupt = KeyboardInterrupt()
            interrupt.__cause__ = cancelled.__cause__
            return interrupt

    @wraps(function)
    def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        with suppress(RuntimeError):
            asyncio.get_running_loop()
            raise InputError(
                f"An event loop is running, as in a notebook. Use `await {function.__name__}(...)`."
            )
        # With asyncio.run, Ctrl-C would not stop work that never awaits, such as verifying a large folder.
        with asyncio.Runner() as runner:
            result = runner.get_loop().run_until_complete(main(*args, **kwargs))
        if isinstance(result, KeyboardInterrupt):
            raise result
        return result

    twin.__name__ = twin.__qualname__ = function.__name__.removesuffix("_async")
    return twin


def cancel_on_signals(first: Callable[[], None] = lambda: None) -> None:
    """Inside a `blocking` function, let Ctrl-C, SIGTERM or a hang-up cancel this task from now on.

    `first` is called on the first such signal. A signal that the program handles itself is left alone.
    """
    task, loop, received = asyncio.current_task(), asyncio.get_running_loop(), list[int]()
    if task is None or not _our_loop.get():
        return

    def cancel(number: int) -> None:
        if not received:
            first()
        # A closing terminal may hang up twice, and that is no request to abandon anything.
        if not received or number in (signal.SIGINT, signal.SIGTERM):
            task.cancel()
        received.append(number)

    # Only the main thread may handle signals, and Windows has no SIGHUP or handlers on a loop.
    with suppress(NotImplementedError, RuntimeError, AttributeError):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            handler = signal.getsignal(number)
            under_nohup = number == signal.SIGHUP and handler == signal.SIG_IGN
            if handler in (signal.SIG_DFL, signal.SIG_IGN, signal.default_int_handler) and not under_nohup:
                loop.add_signal_handler(number, cancel, number)


def in_notebook() -> bool:
    return Console().is_jupyter


def retry_policy_here(retries: int) -> RetryPolicy:
    """Return a policy that waits for replies in flight without limit if someone can interrupt again."""
    at_terminal = any(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))
    attended = in_notebook() or (at_terminal and _our_loop.get())
    return RetryPolicy(retries, grace=None if attended else RetryPolicy.grace)
