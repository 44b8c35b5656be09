"""Exchanges between scripted clients and the release's server."""

from pathlib import Path

from ..tools.command import serving
from ..tools.old_server import join_replay
from ..tools.releases import load
from ..tools.wire import Clients
from .saving import save, workspace

KNOWN = ("welcome", "start", "request", "result", "done", "error", "records")
HELLO = {"type": "hello", "protocol": 1}
SPECTATOR = HELLO | {"role": "spectator"}
ANSWERS = (
    {"text": "EFFORT: low\nNOTE: Stay close.\nACTION: advance", "tokens": 14, "reasoning": "Close in."},
    {"text": "ACTION: kick", "tokens": 20},
    {"text": "block", "tokens": 2},
)


class Recorder:
    """Writes down each step. One that is a `mistake` is left out when the server's side is replayed."""

    def __init__(self, clients):
        self._clients, self.steps = clients, []

    def send(self, client, message, *replies, **marks):
        """Sends a message, and receives replies of these types. Returns the last."""
        self._clients.send(client, message)
        self.steps.append({"client": client, "send": message} | marks)
        received = [self.receive(client, kind, **marks) for kind in replies]
        return received[-1] if received else None

    def receive(self, client, kind=None, **marks):
        message = self._clients.receive(client, kind)
        assert kind in (None, message["type"]), message
        self.steps.append({"client": client, "receive": message} | marks)
        return message

    def get(self, route):
        self.steps.append({"get": route, "response": self._clients.get(route)})


def _answer(request):
    reply = ANSWERS[min(request["index"], len(ANSWERS) - 1)]
    return {"type": "answer", "match": request["match"], "index": request["index"]} | reply


def _tournament(wire):
    (token,) = load(Path("event/tokens.json")).values()
    hello = HELLO | {"token": token, "matches": 1, "agent": "a scripted client"}
    wire.get("/health")
    wire.send("spectator", SPECTATOR, "board")
    wire.send("wrong token", HELLO | {"token": "not-the-token-that-was-issued"}, "error")
    wire.send("wrong protocol", hello | {"protocol": 0}, "error")
    wire.send("no hello", {"type": "challenge", "opponent": "anyone"}, "error")

    first = wire.send("agent", hello, "welcome", "start", "request")
    message = wire.send("agent", _answer(first), "request")
    wire.send("agent", _answer(first), "error", mistake=True)
    wire.send("agent", _answer(first) | {"match": "no-such-match"}, "error", mistake=True)
    wire.send("spectator", {"type": "list"}, "matches")
    wire.send("spectator", {"type": "watch", "match": first["match"]}, "records")
    wire.get(f"/logs/{first['match']}.tbr")
    while message["type"] != "done":
        if message["type"] == "request":
            wire.send("agent", _answer(message))
        message = wire.receive("agent")

    wire.send("returning agent", hello | {"a_field_from_the_future": 1}, "welcome", "done")
    wire.receive("agent", "error", mistake=True)
    board = wire.send("late spectator", SPECTATOR, "board")
    meeting = board["tournament"]["rounds"][0]["meetings"][0]["folder"]
    wire.send("late spectator", {"type": "list", "meeting": meeting}, "matches")
    wire.send("late spectator", {"type": "watch", "match": first["match"]}, "records")
    for route in ("/", f"/logs/{first['match']}.tbr", "/no-such-page"):
        wire.get(route)
    return {"token": token, "join": ["--token", token, "--concurrency", "1"]}


def _arena(wire):
    token = "a-throw-away-arena-token"
    wire.get("/health")
    wire.send("no name", HELLO | {"token": token}, "error")
    wire.send("agent", HELLO | {"token": token, "name": "scripted", "matches": 4}, "welcome")
    wire.send("agent", {"type": "challenge", "opponent": "no-such-opponent"}, "error", mistake=True)
    request = wire.send("agent", {"type": "challenge", "opponent": "bot:turtle"}, "start", "request")
    wire.send("agent", _answer(request), "result")
    return {"join": ["--token", token, "--opponent", "bot:turtle", "-a", "name=scripted"]}


def make(release):
    for name, script, arguments in [
        ("tournament", _tournament, "wire.toml --out event"),
        ("arena", _arena, "--out lobby --rules one-decision.toml --bank 40"),
    ]:
        with workspace("rules.toml", "one-decision.toml", "short-prompt.txt", "wire.toml"):
            with serving(*arguments.split()) as server, Clients(server.url, KNOWN) as clients:
                wire = Recorder(clients)
                exchange = {"serve": arguments.split()} | script(wire) | {"steps": wire.steps}
            joined, problems = join_replay(exchange)
            assert not problems, problems
            save(release / "wire" / f"{name}.json", exchange | {"joined": joined})
