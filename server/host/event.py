"""A tournament on the server: the same runner and crew, with some entrants at the end of a socket."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from typing import Any

from tokenbrawl.agents.player import Player
from tokenbrawl.agents.remote.messages import Hello, pack
from tokenbrawl.replays.records import Header
from tokenbrawl.replays.tournament.folder import Folder
from tokenbrawl.replays.tournament.schedule import Fixture
from tokenbrawl.replays.writer import LogWriter
from tokenbrawl.server.host import tokens
from tokenbrawl.server.host.hall import Hall, Listing
from tokenbrawl.server.host.table import Guest, Refused
from tokenbrawl.server.retry import Patience
from tokenbrawl.server.tournament.crew import Crew
from tokenbrawl.server.tournament.file import Programme
from tokenbrawl.server.tournament.limits import Governor
from tokenbrawl.server.tournament.runner import Runner
from tokenbrawl.sim.game import Game


class HostedEvent(Crew):
    mode = "tournament"
    opponents: Sequence[str] = ()

    def __init__(
        self,
        hall: Hall,
        programme: Programme,
        folder: Folder,
        governor: Governor,
        patience: Patience,
        start: bool,
    ) -> None:
        """Unless told to `start`, a new event waits for everyone to check in."""
        super().__init__(programme, folder.path, governor, patience)
        self._hall, self._results, plan = hall, folder, programme.plan
        self.title, self.started = plan.title, start or bool(folder.logs())
        remote = [number for number, side in enumerate(plan.entrants) if side["kind"] == "remote"]
        self.guests = {number: Guest(plan.names[number], hall.terms) for number in remote}
        self._digests = tokens.issue(folder.path, [plan.names[number] for number in remote])
        self.runner = Runner(programme, folder, governor, self, self._ready)
        self.started |= not remote
        self._farewells: dict[str, bytes] = {}
        self._told: set[str] = set()
        for tally in folder.event.in_order():
            for slot, played in tally.played.items():
                if played.score is not None:
                    fixture = tally.fixture(slot)
                    sides = [(plan.names[n], plan.entrants[n]["kind"]) for n in fixture.sides]
                    hall.shelve(Listing(fixture.path, sides, played.score))

    def admit(self, hello: Hello) -> Guest:
        name = tokens.owner(hello.get("token") or "", self._digests)
        if name is None:
            cure = "Ask the organiser for yours, and give it to `join` with --token."
            raise Refused("token", f"This tournament admits only its own tokens. {cure}", True)
        return self.guests[self._plan.names.index(name)]

    def missing(self) -> list[str]:
        return [guest.name for guest in self.guests.values() if guest.socket is None]

    def moved(self, guest: Guest) -> None:
        if self._farewells:
            self._bid_farewell(guest)
        elif not self.runner.governor.stopped:
            here = f"{len(self.guests) - len(self.missing())} of {len(self.guests)} are here"
            self._hall.say(f"{guest.name} {'checked in' if guest.socket else 'dropped'}; {here}.")
            self.started |= not self.missing()
            self.runner.nudge()

    def challenge(self, guest: Guest, opponent: str) -> None:
        raise Refused("malformed", "In a tournament the server picks your opponents.")

    def roster(self) -> list[Guest]:
        return list(self.guests.values())

    def overview(self) -> dict[str, Any]:
        return self._results.overview()

    def _ready(self, entrant: int, playing: int) -> bool:
        """A match waits for an absent agent before it starts, so that it ties up nobody else."""
        guest = self.guests.get(entrant)
        if not self.started or guest is None:
            return self.started
        return playing < guest.capacity if guest.socket else guest.overdue(time.monotonic())

    def _player(self, entrant: int, game: Game[Any], probing: bool = False) -> Player:
        return (
            Player("", "remote", "", "")
            if entrant in self.guests
            else super()._player(entrant, game, probing)
        )

    def _set_up(self, fixture: Fixture) -> tuple[Game[Any], Header]:
        game, header = super()._set_up(fixture)
        if any(entrant in self.guests for entrant in fixture.sides):
            header["salt"] = secrets.token_hex(16)
            header["agents"] = [
                self.guests[entrant].playing_as(side) if entrant in self.guests else side
                for entrant, side in zip(fixture.sides, header["agents"], strict=True)
            ]
        return game, header

    async def _referee(self, fixture: Fixture, writer: LogWriter, players: Sequence[Player]) -> None:
        parties = [
            self.guests.get(entrant) or player for entrant, player in zip(fixture.sides, players, strict=True)
        ]
        await self._hall.play(fixture.path, writer, parties, self._patience)

    async def conclude(self, wait: float) -> None:
        """Tell each entrant how it ended, waiting so many seconds for any that is reconnecting."""
        data = self._results.overview()
        for row in data["standings"]:
            self._farewells[row["name"]] = pack(
                {"type": "done", "champion": data["champion"], "rank": row["rank"]}
            )
        self._hall.publish()
        for guest in self.guests.values():
            self._bid_farewell(guest)
        until = time.monotonic() + wait
        while len(self._told) < len(self.guests) and time.monotonic() < until:
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.1)

    def _bid_farewell(self, guest: Guest) -> None:
        if guest.socket:
            guest.send(self._farewells[guest.name])
            self._told.add(guest.name)
