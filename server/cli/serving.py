"""Running the server, or a visit to one, from a terminal."""

import asyncio
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from tokenbrawl.agents.entrant import BankSettings
from tokenbrawl.agents.remote.dialing import is_loopback
from tokenbrawl.replays.tournament.folder import Folder
from tokenbrawl.server.cli import driving, event, running
from tokenbrawl.server.cli.live import STOPPING
from tokenbrawl.server.cli.terminal import complain
from tokenbrawl.server.host.arena import Arena
from tokenbrawl.server.host.door import Address, Door
from tokenbrawl.server.host.event import HostedEvent
from tokenbrawl.server.host.hall import Hall
from tokenbrawl.server.host.terms import Terms
from tokenbrawl.server.host.tokens import TOKENS_FILE
from tokenbrawl.server.retry import for_this_terminal
from tokenbrawl.server.tournament.file import Programme
from tokenbrawl.server.tournament.limits import Governor
from tokenbrawl.server.tournament.opening import claim, locked
from tokenbrawl.sim.game import Game

if TYPE_CHECKING:
    from tokenbrawl.server.joining import Entry

_UNENCRYPTED = "This connection is not encrypted, so anyone on the way can read a token."


class Hosting(NamedTuple):
    address: Address
    terms: Terms
    start_now: bool
    exit_when_done: bool
    probing: bool
    retries: int
    as_json: bool


@asynccontextmanager
async def _listening(hall: Hall, address: Address) -> AsyncIterator[None]:
    async with Door(hall).open(address) as url:
        complain(f"Listening on {url} with the standings at {url.replace('ws', 'http', 1)}/")
        if not (address.tls or is_loopback(address.host)):
            complain(f"{_UNENCRYPTED} Outside a network that you trust, use --cert and --key.")
        yield


async def _until_stopped() -> None:
    stop = asyncio.Event()
    running.on_signals(lambda _: stop.set())
    with suppress(asyncio.CancelledError):
        await stop.wait()


def arena(out: Path, address: Address, terms: Terms, game: Game[Any], shared: BankSettings) -> None:
    async def host() -> None:
        hall = Hall(out, terms, complain)
        hall.host = place = Arena(hall, game, shared)
        try:
            place.resume()
            async with _listening(hall, address):
                complain(f"The arena is open, with its logs in {out / 'arena'}. Ctrl-C closes it.")
                await _until_stopped()
        finally:
            await place.close()

    driving.allow_open_files(terms.connections)
    with locked(out):
        asyncio.run(host())


def tournament(programme: Programme, out: Path, hosting: Hosting) -> None:
    driving.allow_open_files(hosting.terms.connections)
    with claim(out, programme.plan) as folder:
        asyncio.run(_host(replace(programme, plan=folder.event.plan), folder, hosting))


async def _host(programme: Programme, folder: Folder, hosting: Hosting) -> None:
    patience, notes = for_this_terminal(hosting.retries), list[str]()
    governor, hall = (
        Governor(programme, folder.ledger, folder.spent(), patience),
        Hall(folder.path, hosting.terms, notes.append),
    )
    hall.host = hosted = HostedEvent(hall, programme, folder, governor, patience, hosting.start_now)
    hosted.runner.notes = notes

    def absent() -> str:
        names = ", ".join(hosted.missing())
        return names and f"{'Away' if hosted.started else 'It starts when these have checked in'}: {names}"

    progress = event.Progress(hosted.runner, absent)
    async with _listening(hall, hosting.address):
        if hosted.guests:
            complain(f"Give each remote entrant its token from {folder.path / TOKENS_FILE}")
        running.on_signals(progress.interrupt)
        try:
            with running.agents_print_to_stderr():
                await progress.follow(asyncio.create_task(hosted.runner.run(hosting.probing)))
        finally:
            await hosted.close()
        if folder.event.finished:
            await hosted.conclude(wait=5 * hosting.exit_when_done)
        event.conclude(progress, hosting.as_json)
        if not hosting.exit_when_done:
            complain("Still serving the standings and logs. Ctrl-C stops.")
            await _until_stopped()


async def visit(entry: "Entry") -> dict[str, Any]:
    task, parts, asked = asyncio.current_task(), urlsplit(entry.visit.url), list[int]()
    assert task is not None

    def interrupt(number: int) -> None:
        if not asked:
            complain(STOPPING)
        if not asked or number in (signal.SIGINT, signal.SIGTERM):
            task.cancel()
        asked.append(number)

    if parts.scheme == "ws" and not is_loopback(parts.hostname):
        complain(_UNENCRYPTED)
    running.on_signals(interrupt)
    return await entry.run()
