import asyncio
import socket
from types import SimpleNamespace

import msgpack
import pytest
from websockets.asyncio.client import connect

from support.events import logs_in
from support.hosting import remote, serving, until
from support.playing import records_in
from support.viewing import User, written
from tokenbrawl.server.client.spectator_client import SpectatorClient
from tokenbrawl.server.gui.spectating import first_screen

DUEL = (remote("ann"), remote("bob"))
PLAN = "my secret plan\nACTION: retreat"


async def first_requests(server):
    ann, bob = [await server.entrant(name, matches=1) for name in ("ann", "bob")]
    return SimpleNamespace(ann=ann, bob=bob, hers=await ann.next("request"), his=await bob.next("request"))


@pytest.mark.parametrize("allowed", [False, True])
async def test_a_spectator_sees_no_pending_action_and_no_words_before_the_end(allowed):
    async with serving(*DUEL, terms={"show_reasoning": allowed}) as server:
        duel, spectator = await first_requests(server), await server.peer(role="spectator")
        await duel.ann.answer(duel.hers, PLAN, reasoning="secret too")
        await until(lambda: server.state.matches.live[duel.hers["match"]].log.match.pending)
        await spectator.send("list")
        (listed,) = (await spectator.next("matches"))["matches"]
        await spectator.send("watch", match=listed["match"])
        assert [record["type"] for record in (await spectator.next("records"))["records"]] == ["header"]
        await duel.bob.answer(duel.his)
        assert [r["action"] for r in (await spectator.next("records"))["records"]] == ["retreat", "block"]
        assert (b"secret" in msgpack.packb(spectator.heard)) == allowed
        await asyncio.gather(duel.ann.play_out(), duel.bob.play_out())
        while (records := (await spectator.next("records"))["records"])[-1]["type"] != "end":
            pass
    assert records in [records_in(path) for path in logs_in().values()]


@pytest.mark.parametrize("pongs", [True, False])
async def test_a_spectator_that_never_reads_is_dropped_and_the_match_goes_on(pongs):
    terms = {"pong_within": 1.0, "show_reasoning": True}
    async with serving(remote("ann", bank=10**8), "bot:turtle", rules="standard", terms=terms) as server:
        ann = await server.entrant("ann", matches=1)
        asked = await ann.next("request")
        narrow = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])))
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        deaf = await connect(server.url, sock=narrow)
        deaf.transport.pause_reading()
        await deaf.send(msgpack.packb({"type": "hello", "protocol": 1, "role": "spectator"}))
        await deaf.send(msgpack.packb({"type": "watch", "match": asked["match"]}))
        await until(lambda: server.state.matches.live[asked["match"]].watchers)
        await ann.answer(asked)
        result = await ann.play_out(reasoning="x" * 500_000 * pongs)
        await until(lambda: not server.state.board.listeners)
        deaf.transport.abort()
    assert result["reason"] != "forfeit"


async def test_a_spectator_that_is_back_before_the_match_resumes_gets_it():
    async with serving(*DUEL) as server:
        duel = await first_requests(server)
        await duel.ann.answer(duel.hers)
        await until(lambda: server.state.matches.live[duel.hers["match"]].log.match.pending)
    async with serving(*DUEL) as server:
        spectator = await server.peer(role="spectator")
        await spectator.send("watch", match=duel.hers["match"])
        await spectator.next("error", code="unknown")
        for name in ("ann", "bob"):
            await server.entrant(name)
        assert (await spectator.next("records"))["records"][0]["type"] == "header"


async def test_the_viewer_follows_the_bracket_and_joins_a_match_in_the_middle(monkeypatch):
    async def seen(done):
        await until(lambda: user.window.update(6) or done())

    user, lines = User(), written(monkeypatch)
    async with serving(*DUEL, format="single-elimination") as server:
        link = await asyncio.to_thread(SpectatorClient, server.url)
        try:
            user.window.push(bracket := first_screen(user.window, link, None))
            await seen(lambda: any("checked in: ann, bob" in text for text, _, _ in lines))
            duel = await first_requests(server)
            await duel.ann.answer(duel.hers, PLAN)
            await duel.bob.answer(duel.his)
            user.press("return")
            await seen(lambda: user.screen.entries)
            # Opening a match waits for the server, which here shares this thread.
            await asyncio.to_thread(user.screen._open)
            await seen(lambda: any("hidden until" in text for text, _, _ in lines))
            assert (user.frame, user.screen.frames.steps[0].moves) == (30, ("retreat", "block"))
            assert not any("secret" in text for text, _, _ in lines)
            await asyncio.gather(duel.ann.play_out("done"), duel.bob.play_out("done"))
            await seen(lambda: user.screen.frames.log.finished)
            user.press("home")
            assert any("my secret plan" in text for text, _, _ in lines)
            user.press("escape", "escape")
            await seen(lambda: bracket.data["champion"])
        finally:
            link.close()
            user.leave()
