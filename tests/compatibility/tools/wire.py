"""A client's connections to a server, as docs/protocol.md describes them."""

import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import msgpack
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from .command import TIMEOUT
from .scripted_model import digest
from .stored import records_in

NEWS = ("board", "matches")
"""A spectator gets these again whenever something changes, so their number varies."""


def dial(url):
    return connect(url, proxy=None, open_timeout=TIMEOUT, close_timeout=1, max_size=None)


def receive(socket):
    return msgpack.unpackb(socket.recv(TIMEOUT))


class Clients(ExitStack):
    """Named connections to one server, each opened when it first sends.

    Messages whose type is not in `known` are passed over, as the protocol tells clients to.
    """

    def __init__(self, url, known):
        super().__init__()
        self._url, self._known, self._sockets = url, set(known), {}

    def send(self, client, message):
        if client not in self._sockets:
            self._sockets[client] = self.enter_context(dial(self._url))
        self._sockets[client].send(msgpack.packb(message))

    def receive(self, client, wanted=None):
        """The client's next message. News is passed over unless it is of the `wanted` type."""
        while True:
            message = receive(self._sockets[client])
            if message["type"] == wanted or message["type"] in self._known.difference(NEWS):
                return message

    def get(self, route):
        """An HTTP response's status and media type, and its body if that is JSON or a log."""
        address = self._url.removeprefix("ws://")
        with closing(http.client.HTTPConnection(address, timeout=TIMEOUT)) as connection:
            connection.request("GET", route)
            response = connection.getresponse()
            found, body = {"status": response.status}, response.read()
        if response.status == 200:
            found["media"] = media = response.headers.get_content_type()
            if read := {"application/json": json.loads, "application/octet-stream": records_in}.get(media):
                found["body"] = read(body)
        return found


def play_event(url, tokens, script):
    """Plays every remote entrant until the event ends or the server goes. Returns each one's `done`.

    `script(name, request)` returns `(text, tokens)`, or None to leave the request unanswered.
    """

    def play(name):
        with dial(url) as socket, suppress(ConnectionClosed):
            socket.send(msgpack.packb({"type": "hello", "protocol": 1, "token": tokens[name], "matches": 1}))
            while (message := receive(socket))["type"] != "done":
                assert message["type"] != "error", message
                if message["type"] == "request" and (reply := script(name, message)):
                    answer = {"type": "answer", "match": message["match"], "index": message["index"]}
                    socket.send(msgpack.packb(answer | {"text": reply[0], "tokens": reply[1]}))
            return message

    with ThreadPoolExecutor(len(tokens)) as pool:
        return dict(zip(tokens, pool.map(play, tokens), strict=True))


def request_key(name, request):
    """Who was asked, for which decision, and with which cap and prompt."""
    where = f"match={request['match']} index={request['index']}"
    return f"{name} {where} cap={request['cap']} prompt={digest(request['messages'])}"
