"""A spectator's connection. It has a thread of its own, and reconnects by itself."""

import asyncio
import threading
from collections import deque
from contextlib import suppress
from typing import Any

from websockets.asyncio.client import ClientConnection

from tokenbrawl.agents.remote.connecting import FAILURES, address, dial, why_not
from tokenbrawl.agents.remote.messages import VERSION, Error, Malformed, Reader, pack
from tokenbrawl.server.host.spectator_messages import BoardMessage, ListedMatch, Matches, Records
from tokenbrawl.sim.errors import InputError

_PATIENCE = 12


_News = BoardMessage | Matches | Records | Error
_READER = Reader[_News](_News)


class SpectatorClient:
    """Raises InputError if the server cannot be reached at first."""

    def __init__(self, url: str) -> None:
        self.url, self.problem = address(url), ""
        self.board: BoardMessage | None = None
        self.lists: dict[str | None, list[ListedMatch]] = {}
        self._records: dict[str, deque[Any]] = {}
        self._wishes: dict[str, dict[str, Any]] = {}
        self._socket: ClientConnection | None = None
        self._heard, self._loop = threading.Event(), asyncio.new_event_loop()
        self._task = self._loop.create_task(self._stay_connected())
        threading.Thread(target=self._run, daemon=True).start()
        if not self._heard.wait(_PATIENCE) or self.board is None:
            self.close()
            raise InputError(self.problem or f"{self.url} did not answer as a match server.")

    def _run(self) -> None:
        with suppress(asyncio.CancelledError), asyncio.Runner(loop_factory=lambda: self._loop):
            self._loop.run_until_complete(self._task)

    async def _stay_connected(self) -> None:
        while True:
            try:
                async with dial(self.url) as self._socket:
                    for message in (
                        {"type": "hello", "protocol": VERSION, "role": "spectator"},
                        *self._wishes.values(),
                    ):
                        await self._socket.send(pack(message))
                    async for data in self._socket:
                        self._hear(_READER.read(data))
                raise EOFError("it closed the connection")
            except (*FAILURES, Malformed) as error:
                self.problem = (
                    "The server is out of reach. Reconnecting." if self.board else why_not(self.url, error)
                )
                self._heard.set()
            await asyncio.sleep(1)

    def _hear(self, message: _News | None) -> None:
        if message is None:
            return
        if message["type"] == "board":
            self.board, self.problem = message, ""
            self._heard.set()
        elif message["type"] == "matches":
            self.lists[message["meeting"]] = message["matches"]
        elif message["type"] == "records":
            self._records.get(message["match"], deque()).extend(message["records"])
        elif message["fatal"]:
            raise Malformed(message["message"])

    def _wish(self, message: dict[str, Any]) -> None:
        async def send() -> None:
            self._wishes[message["type"]] = message
            with suppress(*FAILURES):
                if self._socket:
                    await self._socket.send(pack(message))

        asyncio.run_coroutine_threadsafe(send(), self._loop)

    def list(self, meeting: str | None) -> None:
        self._wish({"type": "list", "meeting": meeting})

    def watch(self, match: str) -> deque[Any]:
        """That match's records, as they arrive. A header starts it afresh."""
        self._records = {match: deque()}
        self._wish({"type": "watch", "match": match})
        return self._records[match]

    def close(self) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._task.cancel)
