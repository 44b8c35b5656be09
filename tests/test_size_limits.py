"""Input that is far too large is refused, by a process that has 1 GB of memory."""

import sys
from itertools import repeat
from pathlib import Path

import pytest

from support.playing import play, records_in, rewrite, run
from support.provider import Stream

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It needs a limit on a process's memory.")
MEGABYTE = 1 << 20


def run_in_a_gigabyte(*arguments):
    import resource

    return run(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30)))


@pytest.mark.parametrize(("line", "part"), [("{} = 1", "a."), ("[{}]", '"a" . '), ("x = {{ {} = 1 }}", "a.")])
def test_a_toml_key_with_thousands_of_parts(line, part):
    Path("rules.toml").write_text(line.format(part * (60_000 // len(part)) + "a"))
    done = run_in_a_gigabyte("match", "bot:rush", "bot:rush", "--rules", "rules.toml")
    assert (done.returncode, "limit of 32 dotted parts" in done.stderr) == (2, True), done.stderr


async def test_a_log_of_millions_of_empty_maps():
    await play("bot:rush")
    header = records_in("match.tbr")[0]
    rewrite("match.tbr", [header, *[{"type": "note", "maps": [{}] * (4 * MEGABYTE - 100)}] * 8])
    done = run_in_a_gigabyte("show", "match.tbr")
    assert (done.returncode, "over the limit of 2,000,000 values" in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("sdk", "response"),
    [
        ("openai", lambda: Stream(repeat(b" " * MEGABYTE, 1500), "application/json")),
        ("anthropic", lambda: Stream(repeat(b"data: " * (MEGABYTE // 6), 1500))),
        ("openai", lambda: Stream(repeat({"choices": [{"delta": {"content": "a" * MEGABYTE}}]}, 1500))),
    ],
    ids=["whole", "one event", "many events"],
)
@pytest.mark.soak
def test_a_response_of_a_gigabyte_and_a_half(provider, sdk, response):
    provider.answer = lambda request: response()
    done = run_in_a_gigabyte("match", provider.agent(sdk), "bot:rush")
    assert (done.returncode, "over the limit of 16 MiB" in done.stderr) == (3, True), done.stderr
    assert len(provider.requests) == 1
