"""A loopback server that replays a release's side of a recorded exchange, for `join` to play on."""

import json
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import msgpack
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from .command import TIMEOUT, run_json
from .comparing import differences

AGENT = '''
import json
from pathlib import Path

from tokenbrawl.agents import Reply

ANSWERS = iter(json.loads(Path("answers.json").read_text()))


class Scripted:
    """Gives the recorded answers, in order."""

    def act(self, turn):
        answer = next(ANSWERS)
        return Reply(answer["text"], answer["tokens"], answer.get("reasoning", ""))
'''
LONGEST = {"token": 200, "name": 64, "agent": 200, "finish": 200, "reasoning": 1 << 20}
"""The optional text fields that the first release's server reads, and how long each may be."""


def refusals(data):
    """Why the first release's server would refuse a frame. It ignores other fields, if they are flat."""
    if not isinstance(data, bytes):
        return ["The frame is not binary."]
    message = msgpack.unpackb(data)
    found = [f"{key} is a list or a map." for key, value in message.items() if isinstance(value, list | dict)]
    if len(message) > 32:
        found.append("The message has more than 32 fields.")
    for key, longest in LONGEST.items():
        if (value := message.get(key)) is not None and not (isinstance(value, str) and len(value) <= longest):
            found.append(f"{key} is not text of up to {longest} characters.")
    for key in ("protocol", "matches", "index", "tokens"):
        if key in message and type(message[key]) is not int and (key, message[key]) != ("tokens", None):
            found.append(f"{key} is not a whole number.")
    if message.get("role", "agent") != "agent":
        found.append("The role is not agent.")
    return found


@contextmanager
def replaying(steps, problems):
    """Yields the server's address. What is wrong with the client's messages is added to `problems`."""

    def converse(socket):
        for step in steps:
            if "receive" in step:
                socket.send(msgpack.packb(step["receive"]))
                continue
            data = socket.recv(TIMEOUT)
            if found := refusals(data) or differences(step["send"], msgpack.unpackb(data), ["agent"]):
                problems.extend(found)
                error = {"type": "error", "code": "malformed", "message": " ".join(found), "fatal": True}
                socket.send(msgpack.packb(error))
                return
        with suppress(ConnectionClosed):
            problems.append(f"It sent one message too many: {socket.recv(TIMEOUT)!r}")

    with serve(converse, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


def join_replay(exchange):
    """Runs `join` against an exchange's agent steps. Returns its JSON, and the problems with what it sent."""
    steps = [step for step in exchange["steps"] if step.get("client") == "agent" and not step.get("mistake")]
    answers = [step["send"] for step in steps if step.get("send", {}).get("type") == "answer"]
    Path("answers.json").write_text(json.dumps(answers), encoding="utf-8")
    Path("scripted.py").write_text(AGENT, encoding="utf-8")
    problems = []
    with replaying(steps, problems) as url:
        output = run_json("join", url, "python:scripted.py:Scripted", *exchange["join"])
    return output, problems
