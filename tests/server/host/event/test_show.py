"""The show as a screen gets it, over a real socket: what it says, and what is public by then."""

import asyncio
import gzip
import html
import json
import re
from contextlib import asynccontextmanager
from itertools import pairwise
from types import SimpleNamespace

import pytest
from websockets.asyncio.client import connect

from support.events import FREE, by_luck, on_paper, paper_plan
from support.hosting import OUT, organise, serving, until
from support.provider import error
from tokenbrawl.replays.runs.tournament.standings import overview
from tokenbrawl.server.host.event.state import picks
from tokenbrawl.server.host.pages.show import bracket, director
from tokenbrawl.server.host.pages.site import SUBPROTOCOL

BOTS = {"Ann": "bot:oracle", "Bob": "bot:rush", "Cat": "bot:random", "Dev": "bot:turtle"}


def knockout(names=tuple(BOTS)):
    entrants = [{"name": name, "agent": BOTS[name]} for name in names]
    return serving(*entrants, signup=True, format="single-elimination", best_of=3, pairs=None)


@pytest.fixture
def steps(monkeypatch):
    """Make the show stay on each thing until `steps.until` moves it on, so that no test depends on timing."""
    hold, waiting = director.Director._hold, asyncio.Queue()

    async def held(self, _):
        waiting.put_nowait((scene_of(self.message), go := asyncio.Event()))
        await go.wait()
        await hold(self, 0.001)

    async def move_on_until(words):
        async with asyncio.timeout(60):
            while True:
                show.go.set()
                text, show.go = await waiting.get()
                show.seen.append(text)
                if re.search(words, text):
                    return text

    async def finish(server):
        moving = asyncio.create_task(move_on_until("(?!)"))
        await until(lambda: server.state.host.state.has_ended_in_public)
        moving.cancel()

    monkeypatch.setattr(director.Director, "_hold", held)
    monkeypatch.setattr(director, "_RETRY", 0.01)
    show = SimpleNamespace(until=move_on_until, finish=finish, go=asyncio.Event(), seen=[])
    return show


def scene_of(message):
    """Return a card's words, or "fight"."""
    card = json.loads(gzip.decompress(message)).get("card", "fight")
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", card)).split())


@asynccontextmanager
async def screen(server, **headers):
    address = f"{server.url.rstrip('/')}/show"
    async with connect(
        address, subprotocols=[SUBPROTOCOL], additional_headers=headers, max_queue=None
    ) as one:

        async def reaches(words):
            async with asyncio.timeout(60):
                async for message in one:
                    if message and words in (text := scene_of(message)):
                        return text

        yield reaches


async def played(server):
    await organise(server, "start")
    await server.finished
    return server.state.host


async def test_the_show_tells_the_whole_story_and_nothing_is_public_before_it(steps):
    async with knockout() as server:
        event, public = await played(server), server.state.public
        await organise(server, "rename", "Ann", "Anne")
        async with screen(server) as reaches:
            await steps.until("Who will win")
            first = picks.open_meetings(event.state)[0]
            event.record(picks.pick_winner(event.state, "a phone", first.folder, 0))
            introduction = await steps.until("last match")
            assert ("Anne" in introduction, "100%" in introduction) == (True, True)
            assert not re.search(r"Match \d|so far", introduction)
            assert (event.state.show.shown, first in picks.open_meetings(event.state)) == ({}, False)
            assert "1 of 1 picked the winner" in await steps.until(r"Anne beats Dev \S+")
            assert event.state.public.result_of(first.meeting)

            await steps.until("fight")
            await organise(server, "disqualify", "Bob", reason="Heckling")
            await organise(server, "pause")
            assert not event.state.public.rulings.removed
            assert "Heckling" in await steps.until("Disqualified Bob")
            assert (public.on_screen, event.state.public.in_order()[1].result) == ({}, None)
            await steps.until("Cat goes through, as Bob was disqualified")
            await organise(server, "resume")
            await event.play(may_wait=False)
            await steps.until(r"Final Anne beats Cat \d")
            assert server.state.board.message()["tournament"]["champion"] is None
            await steps.finish(server)
            assert "Best predictors Guest 1 1 of 1" in await reaches("Champion Anne")


async def test_a_match_that_was_left_is_not_live_and_is_finished_first_after_a_restart(steps):
    async with knockout() as server:
        event = await played(server)
        await organise(server, "pick", "Bob", "Cat")
        async with screen(server, Cookie="tokenbrawl-phone=yes") as reaches:
            await reaches("not on a big screen")
            assert event.show_controls.screens == 0
            async with screen(server):
                await steps.until("fight")
                await reaches("fight")
                assert [one["live"] for one in server.state.public.newest(None)] == [True]
            await until(lambda: server.state.public.newest(None) == [])
    async with knockout() as server, screen(server):
        assert re.search("last match.*(Bob.*Cat|Cat.*Bob)", await steps.until(""))


async def test_the_show_says_that_it_will_be_back_while_a_failed_model_holds_play_up(provider):
    provider.answer = lambda request: error(401, "Wrong key")
    model = {"name": "Ann", "agent": provider.agent(), "price": FREE}
    async with serving(model, "bot:rush", signup=True) as server, screen(server) as reaches:
        await organise(server, "show-speed", "8")
        await organise(server, "start")
        assert "Wrong key" not in await reaches("Back in a moment")


async def test_the_show_waits_while_the_journal_cannot_be_written(steps):
    async with knockout(["Ann", "Bob"]) as server:
        event, journal = await played(server), OUT / "journal.jsonl"
        async with screen(server) as reaches:
            await steps.until("fight")
            journal.rename("aside")
            journal.mkdir()
            finishing = asyncio.create_task(steps.finish(server))
            await reaches("Back in a moment")
            assert event.state.show.shown == {}
            journal.rmdir()
            OUT.parent.joinpath("aside").rename(journal)
            await finishing


@pytest.mark.parametrize("format", ["single-elimination", "double-elimination"])
@pytest.mark.parametrize("entrants", [2, 5, 32])
def test_a_brackets_lines_lead_each_winner_to_its_next_meeting(format, entrants):
    rounds = overview(on_paper(paper_plan(format, entrants), by_luck(1)))["rounds"]
    for folder in filter(None, (one["folder"] for drawn in rounds for one in drawn["meetings"])):
        columns = bracket.columns_around(rounds, folder)
        assert folder in [box.meeting["folder"] for column in columns for box in column.boxes]
        assert min(column.font_size for column in columns) > 18
        for column, following in pairwise(columns):
            for box in (box for box in column.boxes if box.meeting["winner"]):
                end = float(re.search(r"V([\d.]+)", box.line)[1])
                target = next(one for one in following.boxes if 0 < end - one.top < following.box_height)
                assert box.meeting["winner"] in target.meeting["entrants"]
