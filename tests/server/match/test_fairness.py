"""Neither speed nor company changes a match."""

import asyncio
import json
import threading
import zlib

from support.hosting import until, wait_for
from support.playing import duel, play, run
from support.provider import Say
from tokenbrawl.replays import read_log
from tokenbrawl.server import play_match_async

ACTIONS = ["advance", "advance", "jab", "kick", "throw", "block"]


def pondering(request):
    """An answer that depends on every character of the prompt, so that any leak would show."""
    digest = zlib.crc32((request.body["model"] + request.prompt).encode())
    return Say(f"ACTION: {ACTIONS[digest % 6]}", 3 + digest % 5)


async def test_delays_change_nothing_either_way_round(provider):
    outcomes = []
    for slow in (None, "m", "other"):

        def answer(request, slow=slow):
            if request.body["model"] == slow:
                wait_for(lambda: len(read_log(f"{slow}.tbr").match.waiting()) == 1)
            return pondering(request)

        provider.answer = answer
        await play(
            provider.agent("openai"), provider.agent("anthropic", "other"), out=f"{slow}.tbr", decisions=5
        )
        summary = read_log(f"{slow}.tbr").summary()
        outcomes.append((summary["final_hash"], summary["decisions"]))
    assert outcomes[0] == outcomes[1] == outcomes[2]


async def test_one_seed_alone_in_a_crowd_and_in_a_new_process(provider, sdk):
    provider.answer = pondering

    async def final_hash(seed, out):
        log = await play_match_async(provider.agent(sdk), "bot:random", seed=seed, out=out, pacing="own")
        return log.summary()["final_hash"]

    alone = await final_hash(7, "alone.tbr")
    crowd = await asyncio.gather(*(final_hash(seed, f"{seed}.tbr") for seed in range(10)))
    apart = json.loads(
        run("match", provider.agent(sdk), "bot:random", "--seed", 7, "--pacing", "own", "--json").stdout
    )
    assert alone == crowd[7] == apart["final_hash"]
    assert len(set(crowd)) == 10


async def test_both_sides_are_asked_at_once(provider):
    together = threading.Barrier(2, timeout=20)

    def answer(request):
        together.wait()
        return Say()

    provider.answer = answer
    assert (await play(provider.agent("openai"), provider.agent("anthropic"))).faults == []


async def test_a_reader_of_a_live_log_learns_no_pending_answer(provider):
    peeks = []

    class Peeker:
        async def act(self, turn):
            await until(lambda: read_log("match.tbr").match.pending)
            log = read_log("match.tbr")
            peeks.append((len(log.summary()["decisions"]), log.summary()["agents"][0]["tokens"], turn.prompt))
            return "block"

    provider.answer = lambda request: Say("ACTION: retreat", 100)
    await play(provider.agent(), Peeker, decisions=2)
    assert [peek[:2] for peek in peeks] == [(0, 0), (2, 100)]
    assert "Opponent's bank: 6000" in peeks[0][2]
    assert "opponent retreat" not in peeks[0][2]


async def test_bots_start_no_task(monkeypatch):
    monkeypatch.setattr(asyncio, "create_task", None)
    assert [log.finished for log, _ in await duel("bot:random", "bot:rush", 1)] == [True, True]
