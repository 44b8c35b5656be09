"""One spectator. Nothing is queued for it: it is sent the latest, each time that it has taken the last."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from tokenbrawl.agents.remote.messages import FromClient, pack
from tokenbrawl.replays import records
from tokenbrawl.replays.frames import LogError, Scanner
from tokenbrawl.server.host.live_match import LiveMatch, Refused
from tokenbrawl.server.host.spectator_messages import Matches, Records
from tokenbrawl.server.host.state import ServerState

_BATCH_BYTES = 1 << 18


def _batches(path: Path) -> list[list[Any]]:
    batches: list[list[Any]] = [[]]
    scanner = Scanner()
    for record in scanner.records(path.read_bytes()):
        batches[-1].append(record)
        if scanner.offset > len(batches) * _BATCH_BYTES:
            batches.append([])
    return batches


class Spectator:
    def __init__(self, socket: ServerConnection, state: ServerState) -> None:
        self._socket, self._state, self._wake = socket, state, asyncio.Event()
        self._board = self._listed = -1
        self._meetings: list[str | None] = []
        self._match: str | None = None
        self._live_match: LiveMatch | None = None
        self._sent = 0

    def hear(self, message: FromClient) -> None:
        if message["type"] == "list":
            self._meetings, self._listed = [message.get("meeting")], -1
        elif message["type"] != "watch":
            raise Refused("malformed", "A spectator sends list or watch.")
        else:
            # After a restart a match is unknown until it resumes, so the wish stands either way.
            self._match = match = message["match"]
            self._look_at(None)
            if match not in self._state.matches.live and not self._state.matches.finished_log(match):
                raise Refused("unknown", "There is no such match now.")
        self._wake.set()

    def _look_at(self, live_match: LiveMatch | None) -> None:
        if self._live_match:
            self._live_match.watchers.discard(self._wake)
        if live_match:
            live_match.watchers.add(self._wake)
        self._live_match, self._sent = live_match, 0

    async def feed(self) -> None:
        state = self._state
        state.board.listeners.add(self._wake)
        try:
            while True:
                self._wake.clear()
                if self._board != state.board.edition:
                    self._board = state.board.edition
                    await self._send(state.board.packed("board", state.board.message))
                if self._meetings and self._listed != state.board.edition:
                    self._listed = state.board.edition
                    await self._send(self._list(self._meetings[0]))
                if self._match:
                    await self._follow(self._match)
                await self._wake.wait()
        except (TimeoutError, ConnectionClosed):
            self._socket.transport.abort()
        finally:
            state.board.listeners.discard(self._wake)
            self._look_at(None)

    def _list(self, meeting: str | None) -> bytes:
        state = self._state
        return state.board.packed(
            (meeting,),
            lambda: Matches(type="matches", meeting=meeting, matches=state.matches.newest(meeting)),
        )

    async def _send(self, message: bytes) -> None:
        async with asyncio.timeout(self._state.server_config.pong_within):
            await self._socket.send(message)

    async def _follow(self, match: str) -> None:
        state, batches = self._state, []
        if log := state.matches.finished_log(match):
            self._match = None
            self._look_at(None)
            with suppress(OSError, LogError):
                batches = _batches(log)
        elif live_match := state.matches.live.get(match):
            news: list[Mapping[str, Any]] = []
            if live_match is not self._live_match:
                self._look_at(live_match)
                news.append({key: value for key, value in live_match.log.header.items() if key != "salt"})
            steps = live_match.log.match.steps[self._sent :]
            self._sent += len(steps)
            for ruling in (ruling for step in steps for ruling in step.rulings):
                if state.server_config.show_reasoning:
                    news += map(records.reply, ruling.replies or [ruling])
                else:
                    news.append(records.sealed(ruling))
            batches = [news]
        for batch in filter(None, batches):
            await self._send(pack(Records(type="records", match=match, records=batch)))
