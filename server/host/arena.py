"""The open arena: anyone who can connect plays a house bot, or the next agent that is waiting."""

import asyncio
import json
import secrets
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokenbrawl.agents import bots, standins
from tokenbrawl.agents.entrant import BankSettings, Entrant
from tokenbrawl.agents.player import Player
from tokenbrawl.agents.prompts.template import default_template
from tokenbrawl.agents.remote.dialing import is_loopback
from tokenbrawl.agents.remote.messages import ANYONE, Hello
from tokenbrawl.replays import records
from tokenbrawl.replays.log import read_log
from tokenbrawl.replays.records import Header
from tokenbrawl.replays.tournament.plan import slug
from tokenbrawl.replays.writer import LogWriter
from tokenbrawl.server.host import tokens
from tokenbrawl.server.host.hall import LISTED, Hall, Listing
from tokenbrawl.server.host.table import Guest, Refused
from tokenbrawl.server.retry import Patience
from tokenbrawl.server.setup import enter
from tokenbrawl.server.sides import remote_side
from tokenbrawl.sim.errors import InputError, TokenbrawlError
from tokenbrawl.sim.game import Game

_SEATS = ".seats"
"""Beside an unfinished log: the digests of the tokens that play it, so that a restart can resume it."""


class Arena:
    mode, title, started = "arena", "Open arena", True

    def __init__(self, hall: Hall, game: Game[Any], shared: BankSettings) -> None:
        self._remote = remote_side(Entrant(agent="remote"), shared, game)
        self._hall, self.game, self._house = hall, game, {}
        house = (*(f"bot:{name}" for name in bots.NAMES), *(f"standin:{name}" for name in standins.NAMES))
        for name in house:
            with suppress(InputError):  # It does not play this game, or needs a solution that is too large.
                self._house[name] = enter(name, game, shared)
        self.opponents: Sequence[str] = [ANYONE, *self._house]
        self._guests: dict[str, Guest] = {}
        self._digests: dict[Guest, str] = {}
        self._waiting: deque[Guest] = deque()
        self._load: Counter[Guest] = Counter()
        self._running: set[asyncio.Task[None]] = set()
        self._begun = 0

    def resume(self) -> None:
        folder = self._hall.folder
        logs = sorted((folder / "arena").glob("*.tbr"), key=lambda path: path.stat().st_mtime_ns)
        for number, path in enumerate(logs, 1 - len(logs)):
            if number <= -LISTED and not path.with_suffix(_SEATS).exists():
                continue
            try:
                self._reopen(path)
            except (TokenbrawlError, OSError, ValueError, LookupError) as error:
                self._hall.say(f"{path} was left as it is: {error}")

    def _reopen(self, path: Path) -> None:
        log, name = read_log(path), f"arena/{path.name}"
        sides = log.header["agents"]
        if log.end:
            self._hall.shelve(
                Listing(name, [(side["name"], side["kind"]) for side in sides], log.end["scores"][0])
            )
            path.with_suffix(_SEATS).unlink(missing_ok=True)
        elif log.match.game is not self.game:
            raise InputError("it is unfinished, under other rules.")
        else:
            digests = json.loads(path.with_suffix(_SEATS).read_bytes())
            parties = [
                self._guest(digest, side["name"]) if digest else self._house[side["name"]].player
                for digest, side in zip(digests, sides, strict=True)
            ]
            self._start(name, log.header, parties)

    def _guest(self, digest: str, name: str) -> Guest:
        if digest not in self._guests:
            self._guests[digest] = guest = Guest(name, self._hall.terms)
            self._digests[guest] = digest
        return self._guests[digest]

    def _busy(self, guest: Guest) -> bool:
        return guest.socket is not None or self._load[guest] > 0

    def admit(self, hello: Hello) -> Guest:
        token, name = hello.get("token") or "", (hello.get("name") or "").strip()
        if len(token) < tokens.SHORTEST:
            raise Refused("token", f"Make up a token of {tokens.SHORTEST} characters or more.", fatal=True)
        digest = tokens.digest(token)
        if (known := self._guests.get(digest)) and (self._busy(known) or known.name == name):
            return known
        if not (name and name.isprintable()):
            raise Refused("name", "Give a name of 1 to 64 printable characters.", fatal=True)
        if any(guest.name.casefold() == name.casefold() and self._busy(guest) for guest in self._digests):
            raise Refused("name", "Another agent here has that name. Choose another.", fatal=True)
        crowded = len(self._guests) > self._hall.terms.connections
        for idle in [
            guest for guest in self._digests if guest is known or (crowded and not self._busy(guest))
        ]:
            del self._guests[self._digests.pop(idle)], self._load[idle]
        return self._guest(digest, name)

    def moved(self, guest: Guest) -> None:
        if guest in self._waiting:
            self._waiting.clear()

    def challenge(self, guest: Guest, opponent: str) -> None:
        terms, waiting = self._hall.terms, self._waiting
        if opponent not in self.opponents:
            raise Refused("unknown", f"Choose from: {', '.join(self.opponents)}.")
        if self._load[guest] + (len(waiting) if waiting and waiting[0] is guest else 0) >= guest.capacity:
            raise Refused("busy", f"You have asked for your {guest.capacity} matches at once.")
        if len(self._running) >= terms.arena_at_once or self._begun >= terms.arena_in_all:
            raise Refused("busy", "The arena is full.")
        if not is_loopback(guest.address):
            nearby = sum(load for other, load in self._load.items() if other.address == guest.address)
            if nearby + len(waiting) * (guest in waiting) >= terms.arena_from_one_address:
                raise Refused("busy", f"One address may have {terms.arena_from_one_address} matches at once.")
        # Any two agents are paired at once, so all who wait are the same one.
        if opponent == ANYONE and (not waiting or waiting[0] is guest):
            waiting.append(guest)
            return
        other = waiting.popleft() if opponent == ANYONE else self._house[opponent].player
        parties: list[Player | Guest] = [guest, other][:: 1 - 2 * secrets.randbelow(2)]
        sides = [
            p.playing_as(self._remote | {"name": p.name})
            if isinstance(p, Guest)
            else self._house[opponent].side
            for p in parties
        ]
        game, seed = self.game, secrets.randbelow(10**9)
        header = records.header(game, seed, game.opening(seed), default_template(game.name), sides)
        header["salt"] = secrets.token_hex(16)
        self._start(
            f"arena/{'_'.join(slug(side['name']) for side in sides)}_{secrets.token_hex(6)}.tbr",
            header,
            parties,
        )

    def _start(self, name: str, header: Header, parties: Sequence[Player | Guest]) -> None:
        self._begun += 1
        self._load.update(party for party in parties if isinstance(party, Guest))
        task = asyncio.create_task(self._play(name, header, parties))
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    async def _play(self, name: str, header: Header, parties: Sequence[Player | Guest]) -> None:
        path, guests = self._hall.folder / name, [party for party in parties if isinstance(party, Guest)]
        seats = path.with_suffix(_SEATS)
        try:
            with LogWriter(path, header, self.game) as writer:
                if not seats.exists():
                    seats.write_text(
                        json.dumps([self._digests[p] if isinstance(p, Guest) else None for p in parties])
                    )
                await self._hall.play(name, writer, parties, Patience())
            seats.unlink()
        except (TokenbrawlError, OSError) as error:
            self._hall.say(f"A match stopped. {error}")
            for guest in guests:
                guest.send(Refused("busy", "The server could not write your match's log.", fatal=True).packed)
        finally:
            self._load.subtract(guests)

    def roster(self) -> list[Guest]:
        return [guest for guest in self._digests if guest.socket][:LISTED]

    def overview(self) -> None:
        return None

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
