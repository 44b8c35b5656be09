"""A tournament on the server: the usual run engine, with some entrants connected over sockets."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from typing import Any

from tokenbrawl.agents.player import Player
from tokenbrawl.agents.remote.messages import Done, Hello, pack
from tokenbrawl.replays.records import Header
from tokenbrawl.replays.runs.schedule import ScheduledMatch
from tokenbrawl.replays.tournament.folder import folder_overview
from tokenbrawl.replays.tournament.state import TournamentState
from tokenbrawl.replays.writer import LogWriter
from tokenbrawl.server.host import tokens
from tokenbrawl.server.host.live_match import Refused, RemoteEntrant
from tokenbrawl.server.host.state import ServerState
from tokenbrawl.server.runs.engine import Run
from tokenbrawl.server.runs.local_executor import LocalExecutor
from tokenbrawl.sim.game import Game


class HostedTournament(LocalExecutor):
    mode = "tournament"
    opponents: Sequence[str] = ()

    def __init__(self, state: ServerState, run: Run[TournamentState], start: bool) -> None:
        """Unless told to `start`, a new tournament waits for every remote entrant to check in."""
        folder, plan = run.folder, run.folder.state.plan
        super().__init__(run.config, folder.path, run.limiter, run.retry_policy)
        self._state, self._run = state, run
        self.title, self.started = plan.title, start or bool(folder.logs())
        remote = [number for number, side in enumerate(plan.entrants) if side["kind"] == "remote"]
        self.remotes = {number: RemoteEntrant(plan.names[number], state.server_config) for number in remote}
        self._digests = tokens.issue(folder.path, [plan.names[number] for number in remote])
        self.started |= not remote
        self._farewells: dict[str, bytes] = {}
        self._told: set[str] = set()
        for meeting_state in folder.state.in_order():
            for slot, played in meeting_state.played.items():
                if played.score is not None:
                    scheduled = meeting_state.scheduled(slot)
                    sides = [plan.entrants[n] for n in scheduled.sides]
                    state.matches.add_finished(scheduled.path, sides, played.score)

    def admit(self, hello: Hello) -> RemoteEntrant:
        name = tokens.owner(hello.get("token") or "", self._digests)
        if name is None:
            cure = "Ask the organiser for yours, and give it to `join` with --token."
            raise Refused("token", f"This tournament admits only its own tokens. {cure}", True)
        return self.remotes[self._plan.names.index(name)]

    def missing(self) -> list[str]:
        return [remote.name for remote in self.remotes.values() if remote.socket is None]

    def who_is_absent(self) -> str:
        """Return a line for the progress display, which is empty if everyone is connected."""
        names = ", ".join(self.missing())
        return names and f"{'Away' if self.started else 'It starts when these have checked in'}: {names}"

    def moved(self, remote: RemoteEntrant) -> None:
        if self._farewells:
            self._bid_farewell(remote)
        elif not self._run.limiter.stopped:
            here = f"{len(self.remotes) - len(self.missing())} of {len(self.remotes)} are here"
            self._state.say(f"{remote.name} {'checked in' if remote.socket else 'dropped'}; {here}.")
            self.started |= not self.missing()
            self._run.scheduler.wake()

    def challenge(self, remote: RemoteEntrant, opponent: str) -> None:
        raise Refused("malformed", "In a tournament the server picks your opponents.")

    def roster(self) -> list[RemoteEntrant]:
        return list(self.remotes.values())

    def overview(self) -> dict[str, Any]:
        return folder_overview(self._run.folder)

    def can_start_match(self, entrant: int, playing: int) -> bool:
        """A match waits for an absent agent before it starts, so that it ties up nobody else."""
        remote = self.remotes.get(entrant)
        if not self.started or remote is None:
            return self.started
        return playing < remote.capacity if remote.socket else remote.overdue(time.monotonic())

    def _player(self, entrant: int, game: Game[Any], probing: bool = False) -> Player:
        return (
            Player("", "remote", "", "")
            if entrant in self.remotes
            else super()._player(entrant, game, probing)
        )

    def _set_up(self, scheduled: ScheduledMatch) -> tuple[Game[Any], Header]:
        game, header = super()._set_up(scheduled)
        if any(entrant in self.remotes for entrant in scheduled.sides):
            header["salt"] = secrets.token_hex(16)
            header["agents"] = [
                self.remotes[entrant].playing_as(side) if entrant in self.remotes else side
                for entrant, side in zip(scheduled.sides, header["agents"], strict=True)
            ]
        return game, header

    async def _referee(self, scheduled: ScheduledMatch, writer: LogWriter, players: Sequence[Player]) -> None:
        parties = [
            self.remotes.get(entrant) or player
            for entrant, player in zip(scheduled.sides, players, strict=True)
        ]
        await self._state.matches.play(scheduled.path, writer, parties, self._retry_policy)

    async def announce_results(self, wait: float) -> None:
        """Tell each entrant how it ended, waiting so many seconds for any that is reconnecting."""
        data = folder_overview(self._run.folder)
        for row in data["standings"]:
            self._farewells[row["name"]] = pack(
                Done(type="done", champion=data["champion"], rank=row["rank"])
            )
        self._state.board.publish()
        for remote in self.remotes.values():
            self._bid_farewell(remote)
        until = time.monotonic() + wait
        while len(self._told) < len(self.remotes) and time.monotonic() < until:
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.1)

    def _bid_farewell(self, remote: RemoteEntrant) -> None:
        if remote.socket:
            remote.send(self._farewells[remote.name])
            self._told.add(remote.name)
