"""Playing a match from Python."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from tokenbrawl.agents.entrant import BankSettings
from tokenbrawl.replays.log import Log
from tokenbrawl.server.referee import Suspended
from tokenbrawl.server.retry import Patience, for_this_terminal
from tokenbrawl.server.setup import AgentSpec, Bout, arrange
from tokenbrawl.server.sides import shared_settings
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.games import load_game

__all__ = ["Suspended", "play_match", "play_match_async"]

StrPath = str | os.PathLike[str]


async def play_match_async(
    a: AgentSpec,
    b: AgentSpec | None = None,
    *,
    game: str = "fighter",
    rules: StrPath | None = None,
    seed: int = 0,
    opening: Sequence[int] | None = None,
    bank: int | None = None,
    prompt: StrPath | None = None,
    out: StrPath | None = None,
    retries: int = Patience.retries,
    thoughts: int | None = None,
    pacing: str | None = None,
    reflex: str | None = None,
    max_thought: int | None = None,
) -> Log:
    """Play or resume a match and return its log. The arguments are those of `tokenbrawl match`.

    An agent is a name such as `"bot:rush"`, a class with `act(turn)`, or a dict of settings with
    either under `"agent"`. Raises InputError before anything is spent, or Suspended.
    """
    shared = shared_settings(
        bank=bank, thoughts=thoughts, pacing=pacing, reflex=reflex, max_thought=max_thought
    )
    return await _play(_arrange(a, b, game, rules, seed, opening, shared, prompt), out, Patience(retries))


def play_match(
    a: AgentSpec,
    b: AgentSpec | None = None,
    *,
    game: str = "fighter",
    rules: StrPath | None = None,
    seed: int = 0,
    opening: Sequence[int] | None = None,
    bank: int | None = None,
    prompt: StrPath | None = None,
    out: StrPath | None = None,
    retries: int = Patience.retries,
    thoughts: int | None = None,
    pacing: str | None = None,
    reflex: str | None = None,
    max_thought: int | None = None,
) -> Log:
    """`play_match_async` for code that has no event loop running."""
    require_no_loop("play_match_async")
    shared = shared_settings(
        bank=bank, thoughts=thoughts, pacing=pacing, reflex=reflex, max_thought=max_thought
    )
    bout = _arrange(a, b, game, rules, seed, opening, shared, prompt)
    return asyncio.run(_play(bout, out, for_this_terminal(retries)))


def require_no_loop(instead: str) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return
    raise InputError(f"An event loop is running, as in a notebook. Use `await {instead}(...)`.")


def _path(value: StrPath | None, what: str) -> Path | None:
    if not isinstance(value, str | os.PathLike | None):
        raise InputError(f"{what} must be a path, not {type(value).__name__}.")
    return None if value is None else Path(value)


def _arrange(
    a: AgentSpec,
    b: AgentSpec | None,
    game: str,
    rules: StrPath | None,
    seed: int,
    opening: Sequence[int] | None,
    shared: BankSettings,
    prompt: StrPath | None,
) -> Bout:
    loaded = load_game(game, rules if isinstance(rules, str) else _path(rules, "rules"))
    if not isinstance(opening, Sequence | None):
        raise InputError(f"The opening must be whole numbers, such as (2, 5, 0), not {opening!r}.")
    return arrange(loaded, (a,) if b is None else (a, b), seed, opening, shared, _path(prompt, "prompt"))


async def _play(bout: Bout, out: StrPath | None, patience: Patience) -> Log:
    path = _path(out, "out")
    try:
        if bout.needs_calibration:
            with bout.open(path) as writer:
                bout, path = await bout.calibrated(writer.log, patience), writer.log.path
        with bout.open(path) as writer:
            return await bout.play(writer, patience)
    finally:
        await bout.close()
