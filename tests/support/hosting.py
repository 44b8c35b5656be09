"""A real server on loopback, in this process or its own, and clients that speak the protocol by hand."""

import asyncio
import html
import json
import re
import socket
import subprocess
import time
import urllib.request
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import aiohttp
import msgpack
from websockets.asyncio.client import connect

from support import forking
from support.events import write_event
from support.playing import QUICK_RETRIES
from tokenbrawl.replays.runs.tournament.folder import folder_overview
from tokenbrawl.server.host.arena import Arena
from tokenbrawl.server.host.config import ServerConfig
from tokenbrawl.server.host.event.event import HostedEvent
from tokenbrawl.server.host.event.strategy_bank import with_calibrated_strategies
from tokenbrawl.server.host.server import Address, Server
from tokenbrawl.server.host.state import ServerState
from tokenbrawl.server.match.sides import shared_settings
from tokenbrawl.server.plans.tournament_file import read_draft
from tokenbrawl.server.runs.directory import locked
from tokenbrawl.sim.games import load_game

OUT = Path("out")


def remote(name, **settings):
    return {"name": name, "agent": "remote"} | settings


def tokens():
    return json.loads((OUT / "tokens.json").read_text(encoding="utf-8"))


class Peer:
    """A client with no mind of its own."""

    def __init__(self, socket):
        self.socket, self.heard = socket, []

    async def send(self, type, **fields):
        await self.socket.send(msgpack.packb({"type": type} | fields))

    async def next(self, type, **fields):
        async with asyncio.timeout(30):
            while True:
                self.heard.append(msgpack.unpackb(await self.socket.recv()))
                if ({"type": type} | fields).items() <= self.heard[-1].items():
                    return self.heard[-1]

    async def answer(self, request, text="block", **fields):
        await self.send("answer", match=request["match"], index=request["index"], text=text, **fields)

    async def play_out(self, until="result", text="block", **fields):
        async with asyncio.timeout(30):
            async for data in self.socket:
                self.heard.append(message := msgpack.unpackb(data))
                if message["type"] == until:
                    return message
                if message["type"] == "request":
                    await self.answer(message, text, **fields)


@asynccontextmanager
async def serving(*entrants, port=0, tls=None, start=False, terms=None, probe=False, **options):
    """A tournament of the entrants, or with none an arena, under rules with four decisions."""
    write_event(*entrants, **options)
    state, task = ServerState(OUT, ServerConfig(**{"poll_interval": 0.02} | (terms or {})), [].append), None
    async with AsyncExitStack() as stack:
        if entrants or options.get("signup"):
            stack.enter_context(locked(OUT))
            draft = read_draft(Path("event.toml"), hosting=True)
            draft = await with_calibrated_strategies(draft, OUT, QUICK_RETRIES, probe)
            state.host = event = HostedEvent(state, draft, QUICK_RETRIES, start, probe)

            async def play():
                run = await event.play(may_wait=True)
                if run.folder.state.finished:
                    await event.announce_results(0)
                return folder_overview(run.folder)

            task = asyncio.create_task(play())
        else:
            game = load_game(options.get("game", "fighter"), options.get("rules", "short.toml"))
            state.host = Arena(
                state, game, shared_settings(bank=options.get("bank"), pacing=options.get("pacing"))
            )
            state.host.resume()
        server = Server(state)
        url = await stack.enter_async_context(server.open(Address(port=port, tls=tls)))

        async def peer(greet=True, **hello):
            client = Peer(await stack.enter_async_context(connect(url, max_size=None, close_timeout=0.2)))
            if greet:
                await client.send("hello", **{"protocol": 1} | hello)
            return client

        async def entrant(name, **hello):
            return await peer(**{"token": tokens()[name] if entrants else name * 16, "name": name} | hello)

        try:
            yield SimpleNamespace(
                url=url, state=state, sockets=server, finished=task, peer=peer, entrant=entrant
            )
        finally:
            if task:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task
                await event.practice.close()
            else:
                await state.host.close()


async def until(done):
    async with asyncio.timeout(60):
        while not done():
            await asyncio.sleep(0.005)


def fetch(url, path):
    """The status and body of a GET."""
    try:
        with urllib.request.urlopen(url.replace("ws", "http", 1) + path, timeout=30) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, b""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Processes:
    """Real commands, each with its standard error in a file."""

    def __init__(self):
        self.all = []

    def start(self, *arguments, command=None, **options):
        """Start `tokenbrawl` with these arguments, or else the program `command`."""
        path = Path(f"stderr-{len(self.all)}.txt")
        with path.open("w") as errors:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors, "text": True}
            launch = subprocess.Popen if command else forking.start
            self.all.append(process := launch([*(command or ()), *map(str, arguments)], **pipes | options))
        process.said = lambda: path.read_text(encoding="utf-8")
        return process

    def serve(self, *arguments):
        process = self.start("serve", "--out", OUT, *arguments)
        wait_for(lambda: "Listening" in process.said() or process.poll() is not None)
        process.url = re.search(r"Listening on (\S+)", process.said())[1]
        return process

    def end(self):
        for process in self.all:
            process.kill()
            with process:  # Closes its pipe, and waits for it.
                pass


def wait_for(done):
    deadline = time.monotonic() + 120
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.005)


async def organise(server, action, *arguments, reason=""):
    """Carry out an organiser's action on a server in this process."""
    event = server.state.host
    event.carry_out(event.prepare(action, arguments, reason))


def web_client(url):
    """An HTTP client that keeps its cookies, as one person's browser does."""
    return aiohttp.ClientSession(url.replace("ws", "http", 1), cookie_jar=aiohttp.CookieJar(unsafe=True))


async def post(session, path, **form):
    """The status and the text of the page that a form leads to."""
    async with session.post(path, data=form) as response:
        return response.status, html.unescape(await response.text())


async def sign_up(session, name, strategy=None, **more):
    form = {"name": name, "body": "knight", "colour": "green", "kind": "strategy" if strategy else "remote"}
    return await post(session, "/signup", **form | {"strategy": strategy or ""} | more)
