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
from tokenbrawl.server.host.hall import Hall
from tokenbrawl.server.host.table import Refused, Table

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
    def __init__(self, socket: ServerConnection, hall: Hall) -> None:
        self._socket, self._hall, self._wake = socket, hall, asyncio.Event()
        self._board = self._listed = -1
        self._meetings: list[str | None] = []
        self._match: str | None = None
        self._table: Table | None = None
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
            if match not in self._hall.live and match not in self._hall.finished:
                raise Refused("unknown", "There is no such match now.")
        self._wake.set()

    def _look_at(self, table: Table | None) -> None:
        if self._table:
            self._table.watchers.discard(self._wake)
        if table:
            table.watchers.add(self._wake)
        self._table, self._sent = table, 0

    async def feed(self) -> None:
        hall = self._hall
        hall.listeners.add(self._wake)
        try:
            while True:
                self._wake.clear()
                if self._board != hall.edition:
                    self._board = hall.edition
                    await self._send(hall.packed("board", hall.board))
                if self._meetings and self._listed != hall.edition:
                    self._listed = hall.edition
                    await self._send(self._list(self._meetings[0]))
                if self._match:
                    await self._follow(self._match)
                await self._wake.wait()
        except (TimeoutError, ConnectionClosed):
            self._socket.transport.abort()
        finally:
            hall.listeners.discard(self._wake)
            self._look_at(None)

    def _list(self, meeting: str | None) -> bytes:
        hall = self._hall
        return hall.packed(
            (meeting,), lambda: {"type": "matches", "meeting": meeting, "matches": hall.matches(meeting)}
        )

    async def _send(self, message: bytes) -> None:
        async with asyncio.timeout(self._hall.terms.pong_within):
            await self._socket.send(message)

    async def _follow(self, match: str) -> None:
        hall, batches = self._hall, []
        if listing := hall.finished.get(match):
            self._match = None
            self._look_at(None)
            with suppress(OSError, LogError):
                batches = _batches(hall.folder / listing.name)
        elif table := hall.tables.get(match):
            news: list[Mapping[str, Any]] = []
            if table is not self._table:
                self._look_at(table)
                news.append({key: value for key, value in table.log.header.items() if key != "salt"})
            steps = table.log.match.steps[self._sent :]
            self._sent += len(steps)
            for ruling in (ruling for step in steps for ruling in step.rulings):
                if hall.terms.show_reasoning:
                    news += map(records.reply, ruling.replies or [ruling])
                else:
                    news.append(records.sealed(ruling))
            batches = [news]
        for batch in filter(None, batches):
            await self._send(pack({"type": "records", "match": match, "records": batch}))
