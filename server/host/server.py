"""The match server's WebSocket endpoint, which limits connections and messages and routes each message."""

import asyncio
import logging
import ssl
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode
from websockets.http11 import Request, Response
from websockets.protocol import Event

from tokenbrawl.agents.remote.connecting import is_loopback
from tokenbrawl.agents.remote.messages import (
    DEFAULT_MATCHES,
    MAX_MESSAGE,
    VERSION,
    FromClient,
    Hello,
    Malformed,
    Reader,
    Welcome,
    pack,
)
from tokenbrawl.server.host.live_match import Refused, RemoteEntrant
from tokenbrawl.server.host.spectators import Spectator
from tokenbrawl.server.host.state import ServerState
from tokenbrawl.server.host.web import respond
from tokenbrawl.sim.errors import InputError

_READER = Reader[FromClient](FromClient, flat=True)
# The websockets library's log can quote frames, and a frame can hold an entrant's secret secret token, so the
# log is silenced.
_SILENT = logging.Logger("tokenbrawl.sockets", logging.CRITICAL + 1)


class Address(NamedTuple):
    """Where the server listens, with the TLS context if its connections are encrypted."""

    host: str = "127.0.0.1"
    port: int = 8765
    tls: ssl.SSLContext | None = None


def tls_from(certificate: Path | None, key: Path | None) -> ssl.SSLContext | None:
    """Return a TLS context for a certificate file and its private key, or None if there is no certificate."""
    if certificate is None:
        if key is not None:
            raise InputError("--key needs --cert.")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        cause = (
            "give PEM files that match, with no password"
            if isinstance(error, ssl.SSLError)
            else error.strerror
        )
        raise InputError(f"Cannot use the certificate {certificate} and its key: {cause}.") from None
    return context


def _read(data: str | bytes) -> FromClient:
    """Decode a client's message. Raises Refused if it is malformed or of an unknown type."""
    try:
        message = _READER.read(data)
    except Malformed as error:
        raise Refused("malformed", str(error)) from None
    if message is None:
        raise Refused("malformed", "The type must be hello, answer, challenge, list or watch.")
    return message


class Server:
    """Accepts the connections of agents, spectators and browsers."""

    def __init__(self, state: ServerState) -> None:
        self._state, self._server_config = state, state.server_config
        self.addresses: Counter[str] = Counter()
        """How many connections are open from each IP address."""
        self._closing: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def open(self, address: Address) -> AsyncIterator[str]:
        """Listen at `address` inside this block, and yield the server's URL."""
        server_config = self._server_config
        try:
            server = await serve(
                self._handle_connection,
                address.host,
                address.port,
                ssl=address.tls,
                create_connection=self._connection_class(),
                process_request=self._before_upgrade,
                compression=None,
                server_header=None,
                open_timeout=server_config.hello_within,
                ping_interval=server_config.pong_within,
                ping_timeout=server_config.pong_within,
                close_timeout=2,
                max_size=MAX_MESSAGE,
                max_queue=4,
                logger=_SILENT,
                backlog=1024,
            )
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot listen on {address.host}, port {address.port}: {cause}.") from None
        clock = asyncio.create_task(self._state.run_timers())
        try:
            async with server:
                host, port = next(iter(server.sockets)).getsockname()[:2]
                yield f"{'wss' if address.tls else 'ws'}://{f'[{host}]' if ':' in host else host}:{port}"
        finally:
            clock.cancel()

    def _connection_class(self) -> type[ServerConnection]:
        """Return a connection class that limits the number of connections, and each client's pings.

        It drops a client that keeps sending pings without reading the replies. It counts a connection as soon
        as it is made, because a client may never finish the handshake.
        """
        addresses, server_config = self.addresses, self._server_config

        class LimitedConnection(ServerConnection):
            _unread_pongs = 0

            def process_event(self, event: Event) -> None:
                # The library answers every ping even if the client never reads the pongs, which would then
                # fill the write buffer without limit.
                if isinstance(event, Frame) and event.opcode is Opcode.PING:
                    self._unread_pongs = (
                        self._unread_pongs + 1 if self.transport.get_write_buffer_size() else 0
                    )
                    if self._unread_pongs > server_config.unread_pongs:
                        self.transport.abort()
                super().process_event(event)

            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                super().connection_made(transport)
                self._peer = peer = str((transport.get_extra_info("peername") or ("",))[0])
                addresses[peer] += 1
                crowded = addresses[peer] > server_config.from_one_address and not is_loopback(peer)
                if crowded or addresses.total() > server_config.connections:
                    self.transport.abort()

            def connection_lost(self, exc: Exception | None) -> None:
                super().connection_lost(exc)
                addresses[self._peer] -= 1
                if not addresses[self._peer]:
                    del addresses[self._peer]

        return LimitedConnection

    def _before_upgrade(self, socket: ServerConnection, request: Request) -> Response | None:
        """Answer a plain HTTP request, or refuse a WebSocket from another site's page.

        Returning None lets the WebSocket handshake go ahead.
        """
        if "Upgrade" not in request.headers:
            return respond(self._state, request.path, self.addresses.total())
        hosts = request.headers.get_all("Host")
        with suppress(ValueError):
            if all(urlsplit(origin).netloc in hosts for origin in request.headers.get_all("Origin")):
                return None
        return socket.respond(403, "Pages on other sites may not connect.\n")

    async def _handle_connection(self, socket: ServerConnection) -> None:
        """Serve one WebSocket client, as an agent or a spectator, until it disconnects or is refused."""
        with suppress(ConnectionClosed):
            try:
                hello = await self._read_hello(socket)
                if hello.get("role") == "spectator":
                    await self._serve_spectator(socket)
                else:
                    await self._serve_agent(socket, hello)
            except Refused as refused:
                await _close_with_error(socket, refused)

    async def _read_hello(self, socket: ServerConnection) -> Hello:
        """Wait for the client's `hello`, and return it. Raises Refused if it is late or invalid."""
        try:
            async with asyncio.timeout(self._server_config.hello_within):
                hello = _READER.read(await socket.recv())
        except TimeoutError:
            raise Refused("slow", f"Send hello within {self._server_config.hello_within:g} s.") from None
        except Malformed as error:
            raise Refused("malformed", str(error), fatal=True) from None
        if hello is None or hello["type"] != "hello":
            raise Refused("malformed", "Send hello first.", fatal=True)
        if hello["protocol"] != VERSION:
            raise Refused("protocol", f"This server speaks version {VERSION} of the protocol.", fatal=True)
        return hello

    async def _read_messages(
        self, socket: ServerConnection, handle_message: Callable[[FromClient], Any]
    ) -> None:
        """Pass each of a client's messages to `handle_message`. Raises Refused if they come too fast.

        `handle_message` returns true for a message that the server asked for, which does not count toward the
        rate limit.
        """
        server_config = self._server_config
        credit, then = float(server_config.burst), time.monotonic()
        while True:
            data = await socket.recv()
            try:
                if handle_message(_read(data)):
                    continue
            except Refused as refused:
                await socket.send(refused.packed)
            now = time.monotonic()
            credit, then = min(server_config.burst, credit + (now - then) * server_config.rate) - 1, now
            if credit < 0:
                raise Refused("rate", f"Send at most {server_config.rate:g} messages a second.")
            await asyncio.sleep(0)

    async def _serve_spectator(self, socket: ServerConnection) -> None:
        spectator = Spectator(socket, self._state)
        sending = asyncio.create_task(spectator.send_updates())
        try:
            await self._read_messages(socket, spectator.handle_message)
        finally:
            sending.cancel()

    async def _serve_agent(self, socket: ServerConnection, hello: Hello) -> None:
        """Admit an agent, tell it the state of its matches, and handle its messages until it disconnects.

        Any earlier connection with the same secret token is closed.
        """
        state, host = self._state, self._state.host
        remote = host.admit(hello)
        if old := remote.socket:
            task = asyncio.create_task(
                _close_with_error(old, Refused("replaced", "Your token has connected again.", True))
            )
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)
        remote.socket, remote.capacity = socket, hello.get("matches", DEFAULT_MATCHES)
        remote.features = (hello.get("features") or "").split()
        remote.address = str(socket.remote_address[0]) if socket.remote_address else ""
        remote.call_info = {"model": agent} if (agent := hello.get("agent")) else None
        welcome = Welcome(
            type="welcome",
            mode=host.mode,
            title=host.title,
            name=remote.name,
            deadline=float(self._server_config.deadline),
            opponents=list(host.opponents),
            game=host.game.name,
            rules=dict(host.game.rules),
            playing=list(remote.players),
            results=list(remote.results),
        )
        try:
            remote.send(pack({**welcome, "protocol": VERSION}))
            for player in remote.players.values():
                player.send_match_start()
            state.board.mark_changed()
            host.connection_changed(remote)
            await self._read_messages(socket, partial(self._handle_message, socket, remote))
        finally:
            if remote.socket is socket:
                remote.socket, remote.disconnected_at = None, time.monotonic()
                state.board.mark_changed()
                host.connection_changed(remote)

    def _handle_message(self, socket: ServerConnection, remote: RemoteEntrant, message: FromClient) -> bool:
        """Handle an agent's answer or challenge, and return whether it was an answer."""
        if message["type"] == "answer":
            if (player := remote.players.get(message["match"])) is None:
                raise Refused("unknown", "You are not playing that match.")
            player.accept_answer(message)
            return True
        if message["type"] != "challenge" or remote.socket is not socket:
            raise Refused("malformed", "An agent sends answer or challenge.")
        self._state.host.challenge(remote, message["opponent"])
        return False


async def _close_with_error(socket: ServerConnection, refused: Refused) -> None:
    """Send the client an error and close its connection, by force if it does not respond in time."""
    try:
        async with asyncio.timeout(5):
            await socket.send(refused.packed)
            await socket.close(1008)
    except (ConnectionClosed, TimeoutError):
        socket.transport.abort()
