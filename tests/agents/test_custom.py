"""A user's own Python class as an agent."""

import json
import sqlite3
from pathlib import Path

import pytest

from support.playing import decisions_of, play
from tokenbrawl.agents import Reply
from tokenbrawl.server import Suspended


async def test_a_plain_class_is_made_once_a_match_and_sees_its_own_side():
    seen = []

    class Mine:
        def __init__(self):
            self.database = sqlite3.connect(":memory:")
            seen.append("made")

        def act(self, turn):
            self.database.execute("select 1")
            seen.append((turn.index, turn.observation["you"]["cell"], turn.bank, turn.history))
            assert "Legal actions" in turn.prompt
            return "ACTION: advance"

    log = await play("bot:turtle", Mine, decisions=2)
    assert [entry[:3] for entry in seen] == ["mad", (0, 2, 6000), (1, 3, 5996)]
    assert [(past["you"], past["opponent"]) for past in seen[2][3]] == [("advance", "block")]
    assert log.summary()["agents"][1]["metering"] == {"estimated": 2}


async def test_an_async_class_reports_its_usage_down_to_a_floor():
    class Mine:
        async def act(self, turn):
            return Reply("jab", tokens=[300, 0, 0][turn.index], reasoning="x" * 317)

    charged = [(d["tokens"], d["metering"]) for d in decisions_of(await play(Mine))]
    assert charged == [(300, "self-reported"), (20, "self-reported"), (20, "self-reported")]


@pytest.mark.parametrize("error", [ValueError("boom"), StopIteration(), SystemExit(1)])
async def test_an_agent_that_raises_suspends_the_match_and_the_opponents_reply_is_kept(provider, error):
    class Mine:
        broken = True

        def act(self, turn):
            if turn.index == 1 and self.broken:
                raise error
            return "block"

    with pytest.raises(Suspended, match=rf"act\(\) raised {type(error).__name__}.*test_custom.py, line"):
        await play(Mine, provider.agent())
    Mine.broken = False
    assert (await play(Mine, provider.agent())).finished
    assert [request.index for request in provider.requests] == [0, 1, 2]


async def test_a_wrong_return_type_is_named():
    class Mine:
        def act(self, turn):
            pass

    with pytest.raises(Suspended, match="returned NoneType"):
        await play(Mine)


def test_a_class_in_a_file_may_print_without_spoiling_json(cli):
    Path("mine.py").write_text("print(1)\nclass Mine:\n def act(self, turn):\n  print(2)\n  return 'kick'")
    done = cli("match", "python:mine.py:Mine", "bot:rush", "--json")
    assert json.loads(done.out)["agents"][0]["model"] == "mine.py:Mine"


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("", "absent.py:Mine", "does not exist"),
        ("", "no_such_module:Mine", "No module named"),
        ("def (", "mine.py:Mine", "SyntaxError"),
        ("class Mine:\n def act(self, turn): ...", "mine.py:Mnie", "Did you mean 'Mine'"),
        ("class Mine: ...", "mine.py:Mine", "no method act"),
        ("", "mine.py", "python:FILE_OR_MODULE:CLASS"),
    ],
)
def test_a_class_that_cannot_be_loaded(cli, source, target, message):
    Path("mine.py").write_text(source)
    done = cli("match", f"python:{target}", "bot:rush")
    assert done.status == 2
    assert message in done.err
