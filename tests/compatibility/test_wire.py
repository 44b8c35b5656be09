"""A release's clients work with today's server, and today's `join` works with a release's server."""

from pathlib import Path

from .tools.command import serving
from .tools.comparing import differences, field_changes, fields_of, type_of
from .tools.old_server import join_replay
from .tools.releases import copy_here, each_file, load
from .tools.stored import replaced
from .tools.wire import Clients

VARYING = (
    *("message", "messages", "prompt"),  # Wording.
    *("program", "version", "game_version", "grammar"),  # The versions in a new log.
    *("date", "salt", "seed", "connections"),  # They differ from run to run.
    "opponents",  # More may be added.
)
DRAWN_IN_AN_ARENA = ("side", "opening", "observation", "legal", "score", "reason")


def wire_type(value):
    """Unlike JSON, msgpack tells whole numbers from others, and so may a client."""
    return "integer" if type(value) is int else type_of(value)


def changes(recorded, now, varying):
    """What a message has lost or changed. Inside a varying field, that is fields and types alone."""
    old, new = (fields_of(message, name_type=wire_type) for message in (recorded, now))
    found = field_changes(old, new, also={"number": "integer"})
    lost = set(recorded.get("opponents", ())) - set(now.get("opponents", ()))
    return found + differences(recorded, now, varying) + [f"The opponent {name} is gone" for name in lost]


@each_file("wire/*.json")
def test_the_server_answers_a_recorded_client(path):
    copy_here(path.parent.parent / "files")
    exchange = load(path)
    steps, varying = exchange["steps"], VARYING + DRAWN_IN_AN_ARENA * (path.stem == "arena")
    known = {step["receive"]["type"] for step in steps if "receive" in step} | {"error"}
    with serving(*exchange["serve"]) as server, Clients(server.url, known) as clients:
        if "token" in exchange:
            (issued,) = load(Path("event/tokens.json")).values()
            steps = replaced(steps, exchange["token"], issued)
        for number in range(len(steps)):
            step = steps[number]
            if "send" in step:
                clients.send(step["client"], step["send"])
            elif "get" in step:
                assert changes(step["response"], clients.get(step["get"]), varying) == [], step["get"]
            else:
                kind = step["receive"]["type"]
                message = clients.receive(step["client"], kind)
                if kind == message["type"] == "start":
                    # The server chooses a new match's id, so the later steps must use that one.
                    steps = replaced(steps, step["receive"]["match"], message["match"])
                assert changes(steps[number]["receive"], message, varying) == [], f"step {number}, {kind}"


@each_file("wire/*.json")
def test_join_plays_on_a_recorded_server(path):
    exchange = load(path)
    output, problems = join_replay(exchange)
    assert problems == []
    assert differences(exchange["joined"], output) == []
