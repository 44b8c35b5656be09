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
from tokenbrawl.agents.remote.connecting import is_loopback
from tokenbrawl.agents.remote.messages import ANYONE, Hello
from tokenbrawl.replays import records
from tokenbrawl.replays.log import read_log
from tokenbrawl.replays.records import Header
from tokenbrawl.replays.runs.plan_file import slug
from tokenbrawl.replays.writer import LogWriter
from tokenbrawl.server.host import tokens
from tokenbrawl.server.host.live_match import Refused, RemoteEntrant
from tokenbrawl.server.host.match_list import MOST_LISTED
from tokenbrawl.server.host.state import ServerState
from tokenbrawl.server.match_setup import enter
from tokenbrawl.server.retry import RetryPolicy
from tokenbrawl.server.sides import remote_side
from tokenbrawl.sim.errors import InputError, TokenbrawlError
from tokenbrawl.sim.game import Game

_SEATS = ".seats"
"""Beside an unfinished log: the digests of the tokens that play it, so that a restart can resume it."""


class Arena:
    mode, title, started = "arena", "Open arena", True

    def __init__(self, state: ServerState, game: Game[Any], shared: BankSettings) -> None:
        self._remote = remote_side(Entrant(agent="remote"), shared, game)
        self._state, self.game, self._house = state, game, {}
        house = (*(f"bot:{name}" for name in bots.NAMES), *(f"standin:{name}" for name in standins.NAMES))
        for name in house:
            with suppress(InputError):  # It does not play this game, or needs a solution that is too large.
                self._house[name] = enter(name, game, shared)
        self.opponents: Sequence[str] = [ANYONE, *self._house]
        self._remotes: dict[str, RemoteEntrant] = {}
        self._digests: dict[RemoteEntrant, str] = {}
        self._waiting: deque[RemoteEntrant] = deque()
        self._load: Counter[RemoteEntrant] = Counter()
        self._running: set[asyncio.Task[None]] = set()
        self._begun = 0

    def resume(self) -> None:
        folder = self._state.folder
        logs = sorted((folder / "arena").glob("*.tbr"), key=lambda path: path.stat().st_mtime_ns)
        for number, path in enumerate(logs, 1 - len(logs)):
            if number <= -MOST_LISTED and not path.with_suffix(_SEATS).exists():
                continue
            try:
                self._reopen(path)
            except (TokenbrawlError, OSError, ValueError, LookupError) as error:
                self._state.say(f"{path} was left as it is: {error}")

    def _reopen(self, path: Path) -> None:
        log, name = read_log(path), f"arena/{path.name}"
        sides = log.header["agents"]
        if log.end:
            self._state.matches.add_finished(name, sides, log.end["scores"][0])
            path.with_suffix(_SEATS).unlink(missing_ok=True)
        elif log.match.game is not self.game:
            raise InputError("it is unfinished, under other rules.")
        else:
            digests = json.loads(path.with_suffix(_SEATS).read_bytes())
            parties = [
                self._remote_entrant(digest, side["name"]) if digest else self._house[side["name"]].player
                for digest, side in zip(digests, sides, strict=True)
            ]
            self._start(name, log.header, parties)

    def _remote_entrant(self, digest: str, name: str) -> RemoteEntrant:
        if digest not in self._remotes:
            self._remotes[digest] = remote = RemoteEntrant(name, self._state.server_config)
            self._digests[remote] = digest
        return self._remotes[digest]

    def _busy(self, remote: RemoteEntrant) -> bool:
        return remote.socket is not None or self._load[remote] > 0

    def admit(self, hello: Hello) -> RemoteEntrant:
        token, name = hello.get("token") or "", (hello.get("name") or "").strip()
        if len(token) < tokens.SHORTEST:
            raise Refused("token", f"Make up a token of {tokens.SHORTEST} characters or more.", fatal=True)
        digest = tokens.digest(token)
        if (known := self._remotes.get(digest)) and (self._busy(known) or known.name == name):
            return known
        if not (name and name.isprintable()):
            raise Refused("name", "Give a name of 1 to 64 printable characters.", fatal=True)
        if any(remote.name.casefold() == name.casefold() and self._busy(remote) for remote in self._digests):
            raise Refused("name", "Another agent here has that name. Choose another.", fatal=True)
        crowded = len(self._remotes) > self._state.server_config.connections
        for idle in [
            remote for remote in self._digests if remote is known or (crowded and not self._busy(remote))
        ]:
            del self._remotes[self._digests.pop(idle)], self._load[idle]
        return self._remote_entrant(digest, name)

    def moved(self, remote: RemoteEntrant) -> None:
        if remote in self._waiting:
            self._waiting.clear()

    def challenge(self, remote: RemoteEntrant, opponent: str) -> None:
        server_config, waiting = self._state.server_config, self._waiting
        if opponent not in self.opponents:
            raise Refused("unknown", f"Choose from: {', '.join(self.opponents)}.")
        if self._load[remote] + (len(waiting) if waiting and waiting[0] is remote else 0) >= remote.capacity:
            raise Refused("busy", f"You have asked for your {remote.capacity} matches at once.")
        if len(self._running) >= server_config.arena_at_once or self._begun >= server_config.arena_in_all:
            raise Refused("busy", "The arena is full.")
        if not is_loopback(remote.address):
            nearby = sum(load for other, load in self._load.items() if other.address == remote.address)
            if nearby + len(waiting) * (remote in waiting) >= server_config.arena_from_one_address:
                raise Refused(
                    "busy", f"One address may have {server_config.arena_from_one_address} matches at once."
                )
        # Any two agents are paired at once, so all who wait are the same one.
        if opponent == ANYONE and (not waiting or waiting[0] is remote):
            waiting.append(remote)
            return
        other = waiting.popleft() if opponent == ANYONE else self._house[opponent].player
        parties: list[Player | RemoteEntrant] = [remote, other][:: 1 - 2 * secrets.randbelow(2)]
        sides = [
            p.playing_as(self._remote | {"name": p.name})
            if isinstance(p, RemoteEntrant)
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

    def _start(self, name: str, header: Header, parties: Sequence[Player | RemoteEntrant]) -> None:
        self._begun += 1
        self._load.update(party for party in parties if isinstance(party, RemoteEntrant))
        task = asyncio.create_task(self._play(name, header, parties))
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    async def _play(self, name: str, header: Header, parties: Sequence[Player | RemoteEntrant]) -> None:
        path, remotes = (
            self._state.folder / name,
            [party for party in parties if isinstance(party, RemoteEntrant)],
        )
        players = path.with_suffix(_SEATS)
        try:
            with LogWriter(path, header, self.game) as writer:
                if not players.exists():
                    players.write_text(
                        json.dumps(
                            [self._digests[p] if isinstance(p, RemoteEntrant) else None for p in parties]
                        )
                    )
                await self._state.matches.play(name, writer, parties, RetryPolicy())
            players.unlink()
        except (TokenbrawlError, OSError) as error:
            self._state.say(f"A match stopped. {error}")
            for remote in remotes:
                remote.send(
                    Refused("busy", "The server could not write your match's log.", fatal=True).packed
                )
        finally:
            self._load.subtract(remotes)

    def roster(self) -> list[RemoteEntrant]:
        return [remote for remote in self._digests if remote.socket][:MOST_LISTED]

    def overview(self) -> None:
        return None

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
