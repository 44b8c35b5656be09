"""A Python program written for a release finds the same names, and can call them in the same ways."""

import inspect
from importlib import import_module
from pathlib import Path

import pytest

from tokenbrawl.agents import Reply, Turn
from tokenbrawl.replays import Log, LogError, read_log
from tokenbrawl.server import Suspended, play_match
from tokenbrawl.sim import InputError

from .tools.comparing import differences, field_changes
from .tools.python_surface import find, parameters_of, rl_episode, turn_fields
from .tools.releases import copy_here, each_entry, each_release, load


@each_entry("surface/packages.json")
def test_a_package_keeps_its_names(release, name, recorded):
    package = import_module(name)
    assert set(recorded) <= set(package.__all__)
    assert [member for member in recorded if not hasattr(package, member)] == []


@each_entry("surface/signatures.json")
def test_a_callable_takes_the_same_arguments(release, name, recorded):
    assert inspect.iscoroutinefunction(find(name)) == recorded["async"]
    parameters = parameters_of(find(name))
    now = {parameter["name"]: parameter for parameter in parameters}
    for place, old in enumerate(recorded["parameters"]):
        assert old["name"] in now
        new = now.pop(old["name"])
        assert new["kind"] in (old["kind"], "positional_or_keyword"), old["name"]
        assert old["kind"] == "keyword_only" or parameters.index(new) == place, f"{old['name']} has moved"
        assert "default" not in old or new.get("default") == old["default"], old["name"]
    required = [key for key, new in now.items() if "default" not in new and not new["kind"].startswith("var")]
    assert required == []


@each_entry("surface/errors.json")
def test_an_error_keeps_its_bases(release, name, recorded):
    assert [base for base in recorded if not issubclass(find(name), find(base))] == []


@each_entry("surface/turns.json")
def test_a_turn_keeps_its_fields(release, name, recorded):
    assert field_changes(recorded["fields"], turn_fields(name, recorded["opponent"])) == []


@each_release
def test_the_rl_environment_gives_the_same_episode(release):
    copy_here(release / "files")
    assert differences(load(release / "surface/rl.json"), rl_episode("rules.toml")) == []


def test_a_program_can_suspend_a_match_resume_it_and_read_it():
    asked = []

    class Scripted:
        async def act(self, turn):
            assert isinstance(turn, Turn)
            asked.append(turn.index)
            if asked == [0, 1]:
                raise RuntimeError("Stopped on purpose.")
            return Reply("ACTION: block", tokens=5, reasoning="Wait.")

    arguments = ({"agent": Scripted, "name": "mine"}, "bot:turtle")
    with pytest.raises(Suspended) as stopped:
        play_match(*arguments, out="mine.tbr")
    assert not read_log(stopped.value.path).finished

    log = play_match(*arguments, out="mine.tbr")
    assert isinstance(log, Log)
    assert log.finished
    assert log.path.samefile("mine.tbr")
    assert asked[:4] == [0, 1, 1, 2]
    first = next(decision for decision in log.summary()["decisions"] if decision["side"] == 0)
    assert (first["action"], first["tokens"], first["reasoning"]) == ("block", 5, "Wait.")


def test_a_reply_keeps_its_attributes():
    reply = Reply("block", 3, "Wait.")
    assert (reply.text, reply.tokens, reply.reasoning) == ("block", 3, "Wait.")


def test_bad_input_raises_the_documented_errors():
    with pytest.raises(InputError):
        play_match("bot:no-such-bot", "bot:rush")
    Path("foreign.tbr").write_bytes(b"This is not a log.")
    with pytest.raises(LogError):
        read_log("foreign.tbr")
