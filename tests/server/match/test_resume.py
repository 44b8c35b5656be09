"""However a match stops, the same command carries on, and no recorded reply is paid for twice."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest

from support import forking
from support.hosting import wait_for
from support.playing import play, records_in, rewrite
from support.provider import Say, error
from tokenbrawl.replays import LogError, read_log
from tokenbrawl.server import Suspended
from tokenbrawl.sim import InputError

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def one_reply_is_waiting_at(index):
    try:
        match = read_log("match.tbr").match
    except LogError:
        return False
    return len(match.steps) == index and bool(match.pending)


def calls(provider):
    return Counter((request.body["model"], request.index) for request in provider.requests)


def scripted(request):
    return Say("ACTION: advance" if request.index < 1 or request.body["model"] == "m" else "throw", 9)


def hold(provider, indexes):
    """Side 1 stalls the first time that it is asked at these decisions, until the event is set."""
    release = threading.Event()

    def answer(request):
        key = (request.body["model"], request.index)
        if key[0] == "other" and key[1] in indexes and calls(provider)[key] == 1:
            release.wait(60)
        return scripted(request)

    provider.answer = answer
    return release


def match_command(provider, out="match.tbr"):
    return [
        "match",
        provider.agent(),
        provider.agent(model="other"),
        "--pacing",
        "own",
        "--json",
        "--out",
        out,
    ]


def test_kill_9_in_mid_match_and_again_during_the_resume(cli, provider):
    release = hold(provider, (1, 3))
    for index in (1, 3):
        with forking.start(match_command(provider)) as process:
            wait_for(lambda at=index: one_reply_is_waiting_at(at) and calls(provider)["other", at])
            process.kill()
    release.set()
    resumed = json.loads(cli(*match_command(provider)).out)
    assert {key for key, count in calls(provider).items() if count > 1} == {("other", 1), ("other", 3)}

    clean = json.loads(cli(*match_command(provider, "clean.tbr")).out)
    assert (resumed["final_hash"], resumed["decisions"]) == (clean["final_hash"], clean["decisions"])


@posix
@pytest.mark.parametrize("number", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt_waits_for_the_reply_in_flight(provider, number):
    release = hold(provider, (2,))
    command, (keyboard, terminal) = match_command(provider), os.openpty()
    with forking.start(command, stdin=terminal, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: one_reply_is_waiting_at(2) and calls(provider)["other", 2])
        assert "No limit can be kept" in process.stderr.readline()
        process.send_signal(signal.Signals[number])
        assert "Stopping" in process.stderr.readline()
        release.set()
        assert "Run the same command to resume" in process.stderr.read()
    os.close(keyboard)
    os.close(terminal)
    assert process.returncode == 3
    assert forking.start(command).wait(90) == 0
    assert set(calls(provider).values()) == {1}


async def suspended_at_1(provider, **setup):
    provider.script = [Say("NOTE: remember\nEFFORT: low\nblock", 50), error(402, "pay")]
    with pytest.raises(Suspended):
        await play(provider.agent(), "bot:random", **setup)


async def test_a_resumed_request_is_the_one_that_failed(provider):
    await suspended_at_1(provider)
    await play(provider.agent(), "bot:random")
    assert provider.requests[2].body == provider.requests[1].body
    assert "remember" in provider.requests[2].prompt


@pytest.mark.parametrize("tail", [b"\x93\xce\x00\x00\x01", bytes(4096)])
async def test_a_torn_tail_is_written_over(provider, tail):
    await suspended_at_1(provider)
    Path("match.tbr").write_bytes(Path("match.tbr").read_bytes() + tail)
    await play(provider.agent(), "bot:random")
    assert read_log("match.tbr").finished


async def test_a_changed_set_up_is_named_and_the_log_is_left_alone(provider):
    await suspended_at_1(provider)
    before = Path("match.tbr").read_bytes()
    with pytest.raises(InputError, match="side 0 bank was 6000, now 500"):
        await play(provider.agent(), "bot:random", bank=500)
    with pytest.raises(InputError, match="name was openai:m, now openai:other"):
        await play(provider.agent(model="other"), "bot:random")
    assert Path("match.tbr").read_bytes() == before


async def test_a_finished_log_is_never_played_again_or_overwritten(provider):
    await play(provider.agent())
    before = Path("match.tbr").read_bytes()
    assert (await play(provider.agent())).finished
    with pytest.raises(InputError, match="a finished match with another set-up"):
        await play("bot:rush")
    assert (Path("match.tbr").read_bytes(), len(provider.requests)) == (before, 3)


async def test_two_runs_cannot_share_a_log():
    refusals = []

    class Intruder:
        async def act(self, turn):
            with pytest.raises(InputError, match="being written by another run") as caught:
                await play(Intruder, decisions=1)
            refusals.append(caught)
            return "block"

    await play(Intruder, decisions=1)
    assert len(refusals) == 1


def test_without_out_the_same_command_resumes_and_then_starts_a_new_file(provider, cli):
    provider.script = [Say(), error(402, "pay")]
    statuses = [cli("match", provider.agent(), "bot:rush").status for _ in range(3)]
    assert statuses == [3, 0, 0]
    names = sorted(path.name for path in Path("matches").glob("*.tbr"))
    assert names == ["openai-m-vs-bot-rush-seed0-2.tbr", "openai-m-vs-bot-rush-seed0.tbr"]


@pytest.mark.parametrize("trouble", ["another set-up", "damaged"])
def test_without_out_a_resume_that_goes_wrong_does_not_start_afresh(provider, cli, trouble):
    provider.script = [Say(), Say(), error(402, "pay")]
    cli("match", provider.agent(), "bot:rush", "--pacing", "own", "-a", "params.temperature=0.2")
    (path,) = Path("matches").glob("*.tbr")
    if trouble == "damaged":
        path.write_bytes(path.read_bytes().replace(b"temperature", b"temperatura"))
    done = cli("match", provider.agent(), "bot:rush")
    assert (done.status, len(provider.requests)) == (2, 3)
    assert trouble in done.err


async def test_a_match_under_a_users_prompt_does_not_pass_for_the_standard_one(provider):
    Path("mine.txt").write_text("Win.")
    assert (await play(provider.agent(), prompt=Path("mine.txt"))).summary()["prompt"] == "custom"
    with pytest.raises(InputError, match="the prompt changed"):
        await play(provider.agent())


async def test_a_new_standard_prompt_does_not_strand_a_match(provider):
    await suspended_at_1(provider)
    header, *rest = records_in("match.tbr")
    rewrite("match.tbr", [header | {"prompt": header["prompt"].replace("Win the", "Take the")}, *rest])
    assert (await play(provider.agent(), "bot:random")).finished
    assert "Take the match" in str(provider.requests[-1].body)
