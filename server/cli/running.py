"""Running agents from a terminal: the live display, interrupts and the exit status of a suspension."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, redirect_stdout, suppress
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import typer

from tokenbrawl.replays.calibration import folder_beside
from tokenbrawl.replays.log import Log
from tokenbrawl.server.cli.live import STOPPING, Scoreboard
from tokenbrawl.server.cli.terminal import complain, console
from tokenbrawl.server.probe import probe
from tokenbrawl.server.referee import Observer, Suspended
from tokenbrawl.server.retry import Patience, for_this_terminal
from tokenbrawl.server.setup import AgentSpec, Bout, enter
from tokenbrawl.sim.games import load_game

T = TypeVar("T")
SUSPENDED = 3
INTERRUPTED = "Interrupted."


def agents_print_to_stderr() -> AbstractContextManager[Any]:
    """A user's agent may print, and standard output is kept for the result."""
    return redirect_stdout(sys.stderr)


def calibrate(bout: Bout, out: Path | None, retries: int) -> tuple[Bout, Path | None]:
    """The match with every bank sized, and its log's place; or exit with the status of a suspension."""
    if not bout.needs_calibration:
        return bout, out
    patience = for_this_terminal(retries)
    with bout.open(out) as writer, agents_print_to_stderr():
        log = writer.log
        try:
            return asyncio.run(_until_interrupted(bout, bout.calibrated(log, patience), patience)), log.path
        except Suspended as suspended:
            suspend(log, str(suspended))
        except (KeyboardInterrupt, asyncio.CancelledError):
            suspend(log, INTERRUPTED)


def run(bout: Bout, out: Path | None, retries: int = Patience.retries, opened: Observer | None = None) -> Log:
    """Play a match to its end, or exit with the status of a suspension."""
    at_terminal = sys.stderr.isatty()
    patience = for_this_terminal(retries)
    slow = not all(contender.player.instant for contender in bout.contenders)
    bout, out = calibrate(bout, out, retries)
    with bout.open(out) as writer:
        log = writer.log
        if opened:
            opened(log)
        if log.finished:
            complain(f"{log.path} holds this match, finished. Nothing was played again.")
            return log
        if at_terminal and log.match.answered:
            complain(f"Resuming {log.path} at decision {len(log.match.steps)}.")
        for contender, logged in zip(bout.contenders, log.header["agents"], strict=True):
            if contender.side.get("price") != logged.get("price"):
                complain(f"The cost of {logged['name']} stays at the price that the match began with.")
        try:
            with (
                agents_print_to_stderr(),
                Scoreboard(console(stderr=True), log, at_terminal and slow) as board,
            ):
                playing = bout.play(writer, patience, board.update)
                return asyncio.run(_until_interrupted(bout, playing, patience, board))
        except Suspended as suspended:
            suspend(log, str(suspended))
        except (KeyboardInterrupt, asyncio.CancelledError):
            suspend(log, INTERRUPTED)


async def _until_interrupted(
    bout: Bout, work: Awaitable[T], patience: Patience, board: Scoreboard | None = None
) -> T:
    """Do work with the match's players, let a signal cancel it, and then close their connections."""
    task, interrupted = asyncio.current_task(), False
    assert task is not None

    def interrupt(number: int) -> None:
        nonlocal interrupted
        # A closing terminal may hang up twice, and that is no request to abandon anything.
        if not interrupted or number in (signal.SIGINT, signal.SIGTERM):
            task.cancel()
        if not interrupted and patience.grace is None and not (board and sys.stderr.isatty()):
            complain(STOPPING)
        interrupted = True
        if board:
            board.interrupted = True

    on_signals(interrupt)
    try:
        return await work
    finally:
        await bout.close()


def on_signals(interrupt: Callable[[int], None]) -> None:
    # Windows has no such handlers; there asyncio.run itself turns Ctrl-C into a cancellation.
    with suppress(NotImplementedError, RuntimeError, AttributeError):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                asyncio.get_running_loop().add_signal_handler(number, interrupt, number)


def suspend(log: Log, cause: str) -> NoReturn:
    match, calibration = log.match, log.path and folder_beside(log.path)
    unplayed = (reply for side in range(match.game.sides) for reply in match.unplayed(side))
    if len(match.steps) > match.inherited or any(reply.metering != "none" for reply in unplayed):
        cure = f"Suspended, with its replies in {log.path}. Run the same command to resume."
    elif calibration and calibration.is_dir():
        cure = (
            f"Suspended before the match, with any replies to calibration in {calibration}. "
            "Run the same command to resume."
        )
    elif cause == INTERRUPTED:
        cure = "Suspended before the first reply. Run the same command to start again."
    else:
        cure = "Suspended before the first reply. Run the command again when that is put right."
    complain(cause, cure)
    exit_suspended(cause == INTERRUPTED)


def exit_suspended(interrupted: bool) -> NoReturn:
    # Python would wait at exit for a user's agent that is stuck in its thread.
    for thread in threading.enumerate():
        if thread.name.startswith("tokenbrawl-agent") and interrupted:
            sys.stdout.flush()
            os._exit(SUSPENDED)
    raise typer.Exit(SUSPENDED)


def run_probe(spec: AgentSpec) -> dict[str, Any]:
    async def calls() -> dict[str, Any]:
        try:
            return await probe(contender, game, Patience())
        finally:
            await contender.player.close()

    game, errors = load_game("fighter"), console(stderr=True)
    with agents_print_to_stderr():
        contender = enter(spec, game)
        with errors.status("Probing..."):
            return asyncio.run(calls())
