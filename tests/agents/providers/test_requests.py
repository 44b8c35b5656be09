"""What is sent to an endpoint, and how that adapts to what the endpoint refuses."""

import pytest

from support.playing import decisions_of, play, records_in
from support.provider import Say, error


async def test_a_plain_request_has_no_sampling_or_thinking_settings(provider, sdk):
    await play(provider.agent(sdk))
    assert set(provider.requests[0].body) - {"system", "stream_options"} == {
        "model",
        "messages",
        "max_tokens",
        "stream",
    }
    assert [request.cap for request in provider.requests] == [6000, 5996, 5992]


async def test_only_the_last_message_changes_so_the_rest_is_cached(provider, sdk):
    await play(provider.agent(sdk), bank=12)
    bodies = [request.body for request in provider.requests]
    assert len({repr((body.get("system"), body["messages"][:-1])) for body in bodies}) == 1
    if sdk == "anthropic":
        assert bodies[0]["system"][0]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize("bank", [3, 0])
async def test_an_endpoint_that_refuses_caps_below_16(provider, sdk, bank):
    message = "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16, but got 8."
    provider.answer = lambda request: error(400, message) if request.cap < 16 else Say("jab", 2)
    log = await play(provider.agent(sdk), bank=bank)
    assert [(d["cap"], d["action"]) for d in decisions_of(log)] == [(8, "jab")] * 3
    assert [request.cap for request in provider.requests] == [8, 16, 16, 16]


async def test_a_bank_above_the_models_own_maximum(provider, sdk):
    message = "max_tokens: 50000 > 8192, which is the maximum allowed number of output tokens for m"
    provider.answer = lambda request: error(400, message) if request.cap > 8192 else Say()
    log = await play(provider.agent(sdk), bank=50_000)
    assert [request.cap for request in provider.requests] == [50_000, 8192, 8192, 8192]
    assert decisions_of(log)[0]["cap"] == 50_000


async def test_an_endpoint_that_wants_the_other_cap_field(provider):
    message = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    provider.answer = lambda request: error(400, message) if "max_tokens" in request.body else Say()
    assert (await play(provider.agent())).finished
    assert provider.requests[-1].body["max_completion_tokens"] == 5992


async def test_a_400_for_reaching_the_cap_is_a_truncated_reply(provider):
    provider.script = [error(400, "Could not finish because max_tokens or model output limit was reached.")]
    decision = decisions_of(await play(provider.agent(), bank=20))[0]
    assert (decision["verdict"], decision["tokens"]) == ("truncated", 20)


async def test_effort_lasts_and_a_note_is_shown_once(provider, sdk):
    provider.script = [Say("NOTE: they always block\nEFFORT: high\nACTION: advance", 20)]
    await play(provider.agent(sdk))
    assert ["they always block" in request.prompt for request in provider.requests] == [False, True, False]
    efforts = [
        r.body.get("reasoning_effort") or r.body.get("output_config", {}).get("effort")
        for r in provider.requests
    ]
    assert efforts == [None, "high", "high"]


async def test_even_pacing_has_a_share_of_the_bank_and_no_effort(provider):
    provider.script = [Say("EFFORT: high\nACTION: block", 20)]
    await play({"agent": provider.agent(), "pacing": "even"}, bank=300)
    assert [request.cap for request in provider.requests] == [100, 140, 276]
    assert not any("reasoning_effort" in r.body or "EFFORT" in repr(r.body) for r in provider.requests)


async def test_reflex_mode_asks_for_the_least_thinking_that_the_model_takes(provider):
    def answer(request):
        fine = request.body.get("reasoning_effort") == "minimal"
        return Say("block", 2) if fine else error(400, "Unsupported value of reasoning_effort.")

    provider.answer = answer
    await play(provider.agent(), bank=0)
    calls = [record["call"] for record in records_in("match.tbr") if "call" in record]
    assert [call["sent"] for call in calls] == [{"max_tokens": 8, "reasoning_effort": "minimal"}] * 3
    assert ["rejected" in call for call in calls] == [True, False, False]


async def test_an_entrants_parameters_are_sent_and_logged(provider, sdk):
    log = await play({"agent": provider.agent(sdk), "params": {"temperature": 0.3}})
    assert provider.requests[0].body["temperature"] == 0.3
    assert log.header["agents"][0]["params"] == {"temperature": 0.3}
