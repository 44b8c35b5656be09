"""The match server's plain HTTP pages: the standings, a health check and the finished logs."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus

from websockets.datastructures import Headers
from websockets.http11 import Response

from tokenbrawl.agents.remote.messages import VERSION
from tokenbrawl.replays.report.page import live_page
from tokenbrawl.server.host.state import ServerState


def _response(kind: str, body: bytes, status: HTTPStatus = HTTPStatus.OK) -> Response:
    headers = {
        "Content-Type": kind,
        "Content-Length": str(len(body)),
        "Connection": "close",
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(status, status.phrase, Headers(headers), body)


class Site:
    """Answers HTTP requests. The standings page is rendered at most once for each revision of the board."""

    def __init__(self, state: ServerState, connections: Callable[[], int]) -> None:
        self._state, self._connections = state, connections
        self._page = (-1, b"")

    def respond(self, target: str) -> Response:
        """Return the response to a request for `target`, which is a path with an optional query."""
        state, path = self._state, target.partition("?")[0]
        if path == "/health":
            health = {
                "status": "ok",
                "protocol": VERSION,
                "mode": state.host.mode,
                "connections": self._connections(),
                "live_matches": len(state.matches.live),
            }
            return _response("application/json", json.dumps(health).encode())
        if path == "/":
            if self._page[0] != state.board.revision:
                self._page = (
                    state.board.revision,
                    live_page(state.board.message(), state.matches.newest(None)).encode(),
                )
            return _response("text/html; charset=utf-8", self._page[1])
        if (found := re.fullmatch(r"/logs/(\w+)\.tbr", path)) and (
            log := state.matches.finished_log(found[1])
        ):
            with suppress(OSError):
                return _response("application/octet-stream", log.read_bytes())
        return _response("text/plain", b"There is no such page or finished log.\n", HTTPStatus.NOT_FOUND)
