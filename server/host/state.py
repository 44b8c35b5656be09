"""What is going on in the server: who is there, and which matches are live or finished."""

import asyncio
import time
from collections.abc import Callable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tokenbrawl.agents.player import Player
from tokenbrawl.agents.remote.messages import Hello, Result, pack
from tokenbrawl.replays.writer import LogWriter
from tokenbrawl.server.host.config import ServerConfig
from tokenbrawl.server.host.live_match import LiveMatch, RemoteEntrant, match_id
from tokenbrawl.server.referee import Referee
from tokenbrawl.server.retry import RetryPolicy
from tokenbrawl.sim.game import Game

LISTED = 500


class Host(Protocol):
    """A tournament or an arena."""

    mode: str
    title: str
    game: Game[Any]
    started: bool
    opponents: Sequence[str]

    def admit(self, hello: Hello) -> RemoteEntrant:
        """Raises Refused."""

    def moved(self, remote: RemoteEntrant) -> None:
        """It has just connected, or left."""

    def challenge(self, remote: RemoteEntrant, opponent: str) -> None:
        """Raises Refused."""

    def roster(self) -> list[RemoteEntrant]: ...

    def overview(self) -> dict[str, Any] | None: ...


class Listing(NamedTuple):
    """`name` is the log's, within the server's folder. Clients see only its id."""

    name: str
    sides: Sequence[tuple[str, str]]
    score: float | None


class ServerState:
    def __init__(self, folder: Path, server_config: ServerConfig, say: Callable[[str], None]) -> None:
        self.folder, self.server_config, self.say = folder, server_config, say
        self.host: Host
        self.live_matches: dict[str, LiveMatch] = {}
        self.live: dict[str, Listing] = {}
        self.finished: dict[str, Listing] = {}
        self.listeners: set[asyncio.Event] = set()
        self.edition, self.stale = 0, False
        self._board: dict[str, Any] | None = None
        self._packed: dict[object, bytes] = {}
        self._resting = 0.0

    def add_finished(self, listing: Listing) -> None:
        self.finished[match_id(listing.name)] = listing

    async def play(
        self,
        name: str,
        writer: LogWriter,
        parties: Sequence[Player | RemoteEntrant],
        retry_policy: RetryPolicy,
    ) -> None:
        """Referee a match in view of spectators. Raises Suspended."""
        log, remotes = (
            writer.log,
            {side: party for side, party in enumerate(parties) if isinstance(party, RemoteEntrant)},
        )
        live_match = LiveMatch(name, log, remotes)
        listing = Listing(name, [(side["name"], side["kind"]) for side in log.header["agents"]], None)
        self.live_matches[live_match.id], self.live[live_match.id], self.stale = live_match, listing, True
        for player in live_match.players.values():
            player.remote.players[live_match.id] = player
            player.greet()
        players = [
            party if isinstance(party, Player) else live_match.players[side]
            for side, party in enumerate(parties)
        ]
        try:
            await Referee(writer, players, retry_policy, live_match.changed).run()
        finally:
            del self.live_matches[live_match.id], self.live[live_match.id]
            self.stale = True
            if end := log.end:
                self.add_finished(listing._replace(score=end["scores"][0]))
            for side, remote in remotes.items():
                del remote.players[live_match.id]
                if end:
                    result = Result(
                        type="result", match=live_match.id, score=end["scores"][side], reason=end["reason"]
                    )
                    remote.results.append(result)
                    remote.send(pack(result))
            live_match.players.clear()
            live_match.changed()

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(self.server_config.pulse)
            now = time.monotonic()
            for live_match in self.live_matches.values():
                live_match.enforce(now, self.server_config.deadline)
            if self.stale and now >= self._resting:
                self.publish()

    def publish(self) -> None:
        self.edition, self.stale, self._board = self.edition + 1, False, None
        self._packed.clear()
        for listener in self.listeners:
            listener.set()

    def board(self) -> dict[str, Any]:
        """Worked out on demand, and in a large event less often, so that refereeing comes first."""
        if self._board is None:
            host, began = self.host, time.monotonic()
            entrants = [
                {"name": remote.name, "present": remote.socket is not None} for remote in host.roster()
            ]
            self._board = {"type": "board", "title": host.title, "mode": host.mode, "started": host.started}
            self._board |= {"entrants": entrants, "tournament": host.overview()}
            self._resting = began + 50 * (time.monotonic() - began)
        return self._board

    def matches(self, meeting: str | None) -> list[dict[str, Any]]:
        newest = chain(reversed(self.live.items()), reversed(self.finished.items()))
        wanted = (item for item in newest if meeting is None or item[1].name.rpartition("/")[0] == meeting)
        return [
            {"match": match, "sides": listing.sides, "score": listing.score, "live": match in self.live}
            for match, listing in islice(wanted, LISTED)
        ]

    def packed(self, key: object, make: Callable[[], Any]) -> bytes:
        """A message that many spectators share until the next edition."""
        if key not in self._packed:
            if len(self._packed) > 256:
                self._packed.clear()
            self._packed[key] = pack(make())
        return self._packed[key]
