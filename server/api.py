"""Playing a match from Python."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from tokenbrawl.replays.log import Log
from tokenbrawl.server.referee import Suspended
from tokenbrawl.server.retry import Patience
from tokenbrawl.server.setup import AgentSpec, arrange
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.games import load_game

__all__ = ["Suspended", "play_match", "play_match_async"]

StrPath = str | os.PathLike[str]


async def play_match_async(
    a: AgentSpec,
    b: AgentSpec,
    *,
    game: str = "fighter",
    rules: StrPath | None = None,
    seed: int = 0,
    opening: Sequence[int] | None = None,
    bank: int | None = None,
    prompt: StrPath | None = None,
    out: StrPath | None = None,
    retries: int = Patience.retries,
) -> Log:
    """Play or resume a match and return its log. The arguments are those of `tokenbrawl match`.

    An agent is a name such as `"bot:rush"`, a class with `act(turn)`, or a dict of settings with
    either under `"agent"`. Raises InputError before anything is spent, or Suspended.
    """
    loaded = load_game(game, rules if rules is None or isinstance(rules, str) else Path(rules))
    bout = arrange(loaded, (a, b), seed, opening, bank, None if prompt is None else Path(prompt))
    try:
        with bout.open(None if out is None else Path(out)) as writer:
            return await bout.play(writer, Patience(retries))
    finally:
        await bout.close()


def play_match(
    a: AgentSpec,
    b: AgentSpec,
    *,
    game: str = "fighter",
    rules: StrPath | None = None,
    seed: int = 0,
    opening: Sequence[int] | None = None,
    bank: int | None = None,
    prompt: StrPath | None = None,
    out: StrPath | None = None,
    retries: int = Patience.retries,
) -> Log:
    """`play_match_async` for code that has no event loop running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        raise InputError("An event loop is running, as in a notebook. Use `await play_match_async(...)`.")
    return asyncio.run(
        play_match_async(
            a,
            b,
            game=game,
            rules=rules,
            seed=seed,
            opening=opening,
            bank=bank,
            prompt=prompt,
            out=out,
            retries=retries,
        )
    )
