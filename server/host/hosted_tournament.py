"""A tournament on the match server. It runs as a local one does, but some entrants play over the network."""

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
    """A tournament with remote entrants.

    As a `LocalExecutor`, it plays the matches that the run schedules. As the server's `Host`, it decides who
    may connect.
    """

    mode = "tournament"
    opponents: Sequence[str] = ()

    def __init__(self, state: ServerState, run: Run[TournamentState], start: bool) -> None:
        """Give each remote entrant a secret token, and list the matches that are already finished.

        A new tournament waits until every remote entrant is connected. With `start`, it begins at once.
        """
        folder, plan = run.folder, run.folder.state.plan
        super().__init__(run.config, folder.path, run.limiter, run.retry_policy)
        self._state, self._run = state, run
        self.remotes = {
            number: RemoteEntrant(side["name"], state.server_config)
            for number, side in enumerate(plan.entrants)
            if side["kind"] == "remote"
        }
        self._digests = tokens.issue(folder.path, [remote.name for remote in self.remotes.values()])
        self.title, self.started = plan.title, start or bool(folder.logs()) or not self.remotes
        self._done_messages: dict[str, bytes] = {}
        self._done_sent_to: set[str] = set()
        for meeting_state in folder.state.in_order():
            for slot, played in meeting_state.played.items():
                if played.score is not None:
                    scheduled = meeting_state.scheduled(slot)
                    sides = [plan.entrants[n] for n in scheduled.sides]
                    state.matches.add_finished(scheduled.path, sides, played.score)

    def admit(self, hello: Hello) -> RemoteEntrant:
        """Return the entrant that owns the secret token in `hello`. Raises Refused if there is none."""
        name = tokens.owner(hello.get("token") or "", self._digests)
        if name is None:
            advice = "Ask the organiser for yours, and give it to `join` with --token."
            raise Refused("token", f"This tournament admits only its own tokens. {advice}", True)
        return self.remotes[self._plan.names.index(name)]

    def missing(self) -> list[str]:
        """Return the names of the remote entrants that are not connected."""
        return [remote.name for remote in self.remotes.values() if remote.socket is None]

    def who_is_absent(self) -> str:
        """Return a line for the progress display that names the entrants who are not connected, or ""."""
        names = ", ".join(self.missing())
        return (
            names
            and f"{'Not connected' if self.started else 'It starts when these have checked in'}: {names}"
        )

    def connection_changed(self, remote: RemoteEntrant) -> None:
        """Report that an entrant has connected or disconnected, and start once all are connected.

        If the tournament is over, send the entrant its result instead.
        """
        if self._done_messages:
            self._send_done(remote)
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
        """Return whether an entrant can start another match, given that it is `playing` that many now.

        A match does not start while one of its entrants is disconnected, so that the opponent is not kept
        waiting in it. Once the entrant has been away for the server's `deadline`, the match starts and is
        forfeited.
        """
        remote = self.remotes.get(entrant)
        if not self.started or remote is None:
            return self.started
        return playing < remote.capacity if remote.socket else remote.overdue(time.monotonic())

    def _player(self, entrant: int, game: Game[Any], probing: bool = False) -> Player:
        """Return the entrant's player, or for a remote entrant a placeholder that `_referee` replaces."""
        return (
            Player("", "remote", "", "")
            if entrant in self.remotes
            else super()._player(entrant, game, probing)
        )

    def _set_up(self, scheduled: ScheduledMatch) -> tuple[Game[Any], Header]:
        """Return the match's game and header, with a secret salt if a remote entrant plays in it.

        The salt is a random value that is combined with the match's seed. It keeps the remote entrant from
        predicting a bot's random choices.
        """
        game, header = super()._set_up(scheduled)
        if any(entrant in self.remotes for entrant in scheduled.sides):
            header["salt"] = secrets.token_hex(16)
            header["agents"] = [
                self.remotes[entrant].playing_as(side) if entrant in self.remotes else side
                for entrant, side in zip(scheduled.sides, header["agents"], strict=True)
            ]
        return game, header

    async def _referee(self, scheduled: ScheduledMatch, writer: LogWriter, players: Sequence[Player]) -> None:
        entrants = [
            self.remotes.get(entrant) or player
            for entrant, player in zip(scheduled.sides, players, strict=True)
        ]
        await self._state.matches.play(scheduled.path, writer, entrants, self._retry_policy)

    async def announce_results(self, wait: float) -> None:
        """Tell each remote entrant who won the tournament, and its own rank.

        Wait up to `wait` seconds for any that are disconnected to come back and be told.
        """
        data = folder_overview(self._run.folder)
        self._done_messages = {
            row["name"]: pack(Done(type="done", champion=data["champion"], rank=row["rank"]))
            for row in data["standings"]
        }
        self._state.board.publish()
        for remote in self.remotes.values():
            self._send_done(remote)
        until = time.monotonic() + wait
        while len(self._done_sent_to) < len(self.remotes) and time.monotonic() < until:
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.1)

    def _send_done(self, remote: RemoteEntrant) -> None:
        """Send the entrant the `done` message with its result, if it is connected."""
        if remote.socket:
            remote.send(self._done_messages[remote.name])
            self._done_sent_to.add(remote.name)
