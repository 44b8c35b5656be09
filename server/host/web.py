"""The match server's plain HTTP pages: the standings, a health check and the finished logs."""

import json
import re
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


def respond(state: ServerState, target: str, connections: int) -> Response:
    """Return the response to a request for `target`, which is a path with an optional query.

    `connections` is the number of open connections, which the health check reports.
    """
    path = target.partition("?")[0]
    if path == "/health":
        health = {
            "status": "ok",
            "protocol": VERSION,
            "mode": state.host.mode,
            "connections": connections,
            "live_matches": len(state.matches.live),
        }
        return _response("application/json", json.dumps(health).encode())
    if path == "/":
        page = state.board.cached(
            "page", lambda: live_page(state.board.message(), state.matches.newest(None)).encode()
        )
        return _response("text/html; charset=utf-8", page)
    if (found := re.fullmatch(r"/logs/(\w+)\.tbr", path)) and (log := state.matches.finished_log(found[1])):
        with suppress(OSError):
            return _response("application/octet-stream", log.read_bytes())
    return _response("text/plain", b"There is no such page or finished log.\n", HTTPStatus.NOT_FOUND)
