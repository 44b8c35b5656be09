"""A live match on the server, and the remote agents' seats at it."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

from websockets.asyncio.server import ServerConnection, broadcast

from tokenbrawl.agents.player import Agent, Player
from tokenbrawl.agents.remote.messages import ASK, DEFAULT_MATCHES, MEDIUM_EFFORT, Answered, Result, pack
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.records import Side
from tokenbrawl.server.host.config import ServerConfig
from tokenbrawl.server.referee import Forfeit
from tokenbrawl.sim.answer import Answer, Finish, Usage, shortened
from tokenbrawl.sim.bank import BYTES_A_TOKEN_AT_MOST, MAX_COUNT
from tokenbrawl.sim.ruling import Phase

_LATER_PHASES = ("thought", "answer")
_FINISH: dict[str | None, Finish] = {"length": "length", "refusal": "refusal"}


class Refused(Exception):
    """What a client is told, by its code in the protocol."""

    def __init__(self, code: str, message: str, fatal: bool = False) -> None:
        self.packed = pack({"type": "error", "code": code, "message": message, "fatal": fatal})


def match_id(log_name: str) -> str:
    return blake2b(log_name.encode(), digest_size=8).hexdigest()


class RemoteEntrant:
    """A remote entrant, whether or not it is connected."""

    def __init__(self, name: str, server_config: ServerConfig) -> None:
        self.name, self._server_config, self.address = name, server_config, ""
        self.socket: ServerConnection | None = None
        self.capacity, self.left = DEFAULT_MATCHES, time.monotonic()
        self.call: dict[str, Any] | None = None
        """What it says that it is, for the log."""
        self.features: Sequence[str] = ()
        """What its client said in `hello` that it can do."""
        self.players: dict[str, RemotePlayer] = {}
        self.results: deque[Result] = deque(maxlen=256)

    def send(self, message: bytes) -> None:
        """Send without waiting. An agent that has stopped reading is dropped, and asked again later."""
        if self.socket and self.socket.transport.get_write_buffer_size() > self._server_config.backlog:
            self.socket.transport.abort()
        elif self.socket:
            broadcast([self.socket], message)

    def playing_as(self, side: Side) -> Side:
        """Its terms for a new match. A client that cannot buy thoughts gets one call a decision."""
        if side["pacing"] == "ask" and self.socket and ASK not in self.features:
            return side | {"pacing": "own", "offered": "ask"}
        return side

    def overdue(self, now: float) -> bool:
        return self.socket is None and now - self.left >= self._server_config.deadline


class RemotePlayer(Player):
    unpaid = keeps_answers = True

    def __init__(self, live_match: "LiveMatch", side: int, remote: RemoteEntrant) -> None:
        super().__init__(remote.name, "remote", "remote", "remote")
        self._live_match, self.side, self.remote = live_match, side, remote
        self._history: list[tuple[str | None, ...]] = []
        self._index, self.asked = -1, 0.0
        self._request: dict[str, Any] = {}
        self._phase: Phase | None = None
        self._cap: int | None = None
        self._verdict: str | None = None
        self.waiting: asyncio.Future[Answer] | None = None

    async def join(self) -> Agent:
        if absent := [
            player.side
            for player in self._live_match.players.values()
            if player.remote.overdue(time.monotonic())
        ]:
            raise Forfeit(absent)
        return self._ask

    def greet(self) -> None:
        """Tell its agent of the match, and of the open request if there is one."""
        header = self._live_match.log.header
        start = {
            "type": "start",
            "match": self._live_match.id,
            "game": header["game"],
            "rules": header["rules"],
        }
        opponent = header["agents"][1 - self.side]["name"]
        self.remote.send(
            pack(start | {"opening": header["opening"], "side": self.side, "opponent": opponent})
        )
        if self.open:
            self._send_request()

    def _send_request(self) -> None:
        """Send the open request in a form that the client now connected can take."""
        assert self.waiting is not None
        request, features = self._request, self.remote.features
        if self._phase in _LATER_PHASES and ASK not in features:
            # The match began with another client. This one would only send its instinct again.
            if self.remote.socket:
                self.waiting.set_result(Answer("", usage=Usage(0)))
            return
        if request["effort"] == "medium" and MEDIUM_EFFORT not in features:
            request = request | {"effort": "low"}
        self.remote.send(pack(request))

    @property
    def open(self) -> bool:
        return self.waiting is not None and not self.waiting.done()

    def _ask(self, turn: Turn) -> asyncio.Future[Answer]:
        side = self.side
        for _, moves, rulings in self._live_match.log.match.steps[len(self._history) :]:
            self._history.append(moves[::-1] if side else moves)
            for ruling in rulings:
                if ruling.side == side:
                    self._verdict = ruling.verdict
        self._index, self._phase, self._cap, self.asked = turn.index, turn.phase, turn.cap, time.monotonic()
        self._request = {
            "type": "request",
            "match": self._live_match.id,
            "index": turn.index,
            "observation": turn.observation,
            "legal": turn.legal,
            "bank": turn.bank,
            "cap": self._cap,
            "reflex": turn.reflex,
            "effort": turn.effort,
            "note": turn.note,
            "seed": turn.seed,
            "messages": turn.messages,
            "history": self._history,
            "verdict": self._verdict,
            "phase": self._phase,
            "reserve": turn.reserve,
        }
        self.waiting = asyncio.get_running_loop().create_future()
        self._send_request()
        return self.waiting

    def take(self, answer: Answered) -> None:
        if answer["index"] != self._index or self.waiting is None:
            raise Refused("stale", f"Request {answer['index']} of match {self._live_match.id} is not open.")
        # An instinct that is sent again, as after a reconnection, must not be taken for its thought.
        if self.waiting.done() or (self._phase and (answer.get("phase") or "instinct") != self._phase):
            raise Refused(
                "repeated", f"Request {self._index} of match {self._live_match.id} is answered already."
            )
        text, reasoning, tokens = answer["text"], answer.get("reasoning") or "", answer.get("tokens")
        if self._cap is not None:
            # A longer reply is overdrawn whatever it says, so the rest would only fill the disk.
            room = BYTES_A_TOKEN_AT_MOST * self._cap + 1024
            text, reasoning = shortened(text, room), shortened(reasoning, room)
        usage = None if tokens is None else Usage(min(tokens, MAX_COUNT))
        finish = _FINISH.get(answer.get("finish"), "stop")
        limited_by = answer.get("limited_by") if self._phase == "thought" else None
        self.waiting.set_result(Answer(text, reasoning, usage, finish, None, self.remote.call, limited_by))


class LiveMatch:
    def __init__(self, log_name: str, log: Log, remotes: dict[int, RemoteEntrant]) -> None:
        self.id, self.log_name, self.log = match_id(log_name), log_name, log
        self.players = {side: RemotePlayer(self, side, remote) for side, remote in remotes.items()}
        self.watchers: set[asyncio.Event] = set()

    def changed(self, _: Log | None = None) -> None:
        for watcher in self.watchers:
            watcher.set()

    def enforce(self, now: float, deadline: float) -> None:
        waiting = [player for player in self.players.values() if player.open]
        late = [
            player.side for player in waiting if now - player.asked >= deadline or player.remote.overdue(now)
        ]
        for player in waiting if late else ():
            assert player.waiting is not None
            player.waiting.set_exception(Forfeit(late))
