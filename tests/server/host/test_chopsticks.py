"""A game of turns on the server."""

import asyncio

import pytest

from support.events import logs_in
from support.hosting import remote, serving, tokens
from tokenbrawl.replays import read_log
from tokenbrawl.server import join_async
from tokenbrawl.sim import InputError

CHOPSTICKS = {"game": "chopsticks", "rules": "standard"}


@pytest.mark.parametrize("bank", [{}, {"bank": 50}])
async def test_two_remote_bots_play_a_tournament(bank):
    async with serving(remote("wise"), remote("wild"), pairs=2, **CHOPSTICKS, **bank) as server:
        bots = {"wise": "bot:oracle", "wild": "bot:random"}
        await asyncio.gather(*(join_async(server.url, bots[name], token=tokens()[name]) for name in bots))
        best = (await server.finished)["standings"][0]
    assert (best["name"], best["accuracy"], best["losses"]) == ("wise", 1, 0)
    assert {read_log(path).summary()["agents"][0]["bank"] for path in logs_in().values()} == {
        bank.get("bank")
    }


async def test_an_arena_offers_only_the_bots_that_play_it():
    async with serving(**CHOPSTICKS) as server:
        assert server.state.host.opponents == ["anyone", "bot:random", "bot:oracle"]
        outcome = await join_async(server.url, "bot:oracle", opponent="bot:oracle")
        assert [match["score"] for match in outcome["matches"]] == [0.5]
        with pytest.raises(InputError, match="does not play chopsticks"):
            await join_async(server.url, "bot:rush", opponent="bot:random")
        assert len(logs_in()) == 1


async def test_a_bot_that_cannot_play_hears_so_while_the_event_is_still_waiting():
    async with serving(remote("early"), remote("late"), **CHOPSTICKS) as server, asyncio.timeout(60):
        with pytest.raises(InputError, match="does not play chopsticks"):
            await join_async(server.url, "bot:rush", token=tokens()["early"])
        assert not server.state.host.started
