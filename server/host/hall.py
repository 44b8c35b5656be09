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
from tokenbrawl.server.host.table import Guest, Table, match_id
from tokenbrawl.server.host.terms import Terms
from tokenbrawl.server.referee import Referee
from tokenbrawl.server.retry import Patience
from tokenbrawl.sim.game import Game

LISTED = 500


class Host(Protocol):
    """A tournament or an arena."""

    mode: str
    title: str
    game: Game[Any]
    started: bool
    opponents: Sequence[str]

    def admit(self, hello: Hello) -> Guest:
        """Raises Refused."""

    def moved(self, guest: Guest) -> None:
        """It has just connected, or left."""

    def challenge(self, guest: Guest, opponent: str) -> None:
        """Raises Refused."""

    def roster(self) -> list[Guest]: ...

    def overview(self) -> dict[str, Any] | None: ...


class Listing(NamedTuple):
    """`name` is the log's, within the server's folder. Clients see only its id."""

    name: str
    sides: Sequence[tuple[str, str]]
    score: float | None


class Hall:
    def __init__(self, folder: Path, terms: Terms, say: Callable[[str], None]) -> None:
        self.folder, self.terms, self.say = folder, terms, say
        self.host: Host
        self.tables: dict[str, Table] = {}
        self.live: dict[str, Listing] = {}
        self.finished: dict[str, Listing] = {}
        self.listeners: set[asyncio.Event] = set()
        self.edition, self.stale = 0, False
        self._board: dict[str, Any] | None = None
        self._packed: dict[object, bytes] = {}
        self._resting = 0.0

    def shelve(self, listing: Listing) -> None:
        self.finished[match_id(listing.name)] = listing

    async def play(
        self, name: str, writer: LogWriter, parties: Sequence[Player | Guest], patience: Patience
    ) -> None:
        """Referee a match in view of spectators. Raises Suspended."""
        log, guests = (
            writer.log,
            {side: party for side, party in enumerate(parties) if isinstance(party, Guest)},
        )
        table = Table(name, log, guests)
        listing = Listing(name, [(side["name"], side["kind"]) for side in log.header["agents"]], None)
        self.tables[table.id], self.live[table.id], self.stale = table, listing, True
        for seat in table.seats.values():
            seat.guest.seats[table.id] = seat
            seat.greet()
        players = [
            party if isinstance(party, Player) else table.seats[side] for side, party in enumerate(parties)
        ]
        try:
            await Referee(writer, players, patience, table.changed).run()
        finally:
            del self.tables[table.id], self.live[table.id]
            self.stale = True
            if end := log.end:
                self.shelve(listing._replace(score=end["scores"][0]))
            for side, guest in guests.items():
                del guest.seats[table.id]
                if end:
                    result = Result(
                        type="result", match=table.id, score=end["scores"][side], reason=end["reason"]
                    )
                    guest.results.append(result)
                    guest.send(pack(result))
            table.seats.clear()
            table.changed()

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(self.terms.pulse)
            now = time.monotonic()
            for table in self.tables.values():
                table.enforce(now, self.terms.deadline)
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
            entrants = [{"name": guest.name, "present": guest.socket is not None} for guest in host.roster()]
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
