import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenbrawl.sim.grammar import drop_thinking, read_action, read_directives

ACTIONS = {"advance", "retreat", "block", "jab", "kick", "throw", "low_kick"}


def read(text, actions=ACTIONS):
    return read_action(drop_thinking(text), actions)


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("action:JAB", "jab"),
        ("**ACTION:** `kick`", "kick"),
        ('{"action": "throw"}', "throw"),
        ("ACTION: <jab>", "jab"),
        ("ACTION: low_kick\r\nGood luck.", "low_kick"),
        ("  _Block_ \n", "block"),
        ("NOTE: wait\njab", "jab"),
        ("ACTION: jab\nNOTE: next action: kick", "jab"),
        ("ACTION: jab\nOpponent's last action: kick", "jab"),
        ("ACTION: jab\nOpponent's most likely next action: kick", "jab"),
        ("I counter their kick with ACTION: jab", "jab"),
        ("My next action: jab", "jab"),
        ("<think>ACTION: kick</think>jab", "jab"),
        ("ACTION: kick</think>ACTION: jab", "jab"),
        ("ACTION: jab\n<think>or ACTION: kick", "jab"),
        ("<think>ACTION: kick", None),
        ("ACTION: jab\nACTION:", None),
        ("ACTION:\njab", None),
        ("ACTION: jab or kick", None),
        ("reaction: jab", None),
        ("I jab", None),
        ("", None),
    ],
)
def test_reading(text, action):
    assert read(text) == action


def test_replies_that_smollm2_really_wrote():
    """They answer an earlier prompt with five actions. The expected readings are model-labelled."""
    lines = Path(__file__).with_name("smollm2_replies.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) > 50
    for reply in map(json.loads, lines):
        assert read(reply["text"], {"advance", "retreat", "attack", "block", "throw"}) == reply["action"]


def test_directives():
    assert read_directives("**EFFORT:** High\nNOTE: a\nnote: b c\nEFFORT: max") == ("high", "b c")
    assert read_directives("NOTE: " + "x" * 999) == (None, "x" * 400)
    assert read_directives("I note: nothing") == (None, None)


@given(st.text())
def test_the_last_line_decides_whatever_came_before(text):
    assert read(text.replace("<", "") + "\nACTION: jab") == "jab"


@pytest.mark.parametrize("unit", ["ACTION", "*", "_a", "<think>", "action" + " " * 7, "NOTE:\n"])
def test_a_model_stuck_in_a_loop_is_read_without_hanging(unit):
    assert read(unit * 100_000) is None
