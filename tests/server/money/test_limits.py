import asyncio
import threading
from collections import Counter
from pathlib import Path

import pytest

from support.events import FREE, logs_in, model_replies, run_event, write_event
from support.hosting import wait_for
from support.provider import Provider, Raw, Say, error
from tokenbrawl.agents.entrant import Entrant
from tokenbrawl.replays.money.ledger import Ledger, Purchase
from tokenbrawl.server.match.retry import RetryPolicy
from tokenbrawl.server.money.account import Account, CallOutcome
from tokenbrawl.server.money.rate_limits import EndpointLimits

CENT_A_TOKEN = {"input": 0, "output": 10_000}


def model(provider, name="m", **settings):
    return {"name": name, "agent": provider.agent(), "price": CENT_A_TOKEN, "bank": 16} | settings


def test_the_dry_run_calls_nobody_and_its_bounds_hold(cli, provider):
    provider.answer = lambda request: Say("ACTION: block", tokens=request.cap)
    write_event(
        model(provider, price={"input": 3, "output": 15}, bank=500), "bot:turtle", "bot:random", pairs=2
    )
    plan = run_event(cli, "--dry-run").data
    assert (provider.requests, provider.lookups, Path("out").exists()) == ([], [], False)
    done, most = run_event(cli).data, plan["at_most"]
    assert plan["matches_left"] == [done["matches"]] * 2
    assert 0.6 * most["calls"] < len(provider.requests) <= most["calls"]
    assert 0.8 * most["output_tokens"] < sum(r.cap for r in provider.requests) <= most["output_tokens"]
    sent = sum(
        len(message["content"]) for request in provider.requests for message in request.body["messages"]
    )
    assert 0.5 * most["input_tokens"] < sent <= most["input_tokens"]
    assert done["cost_usd"] <= most["cost_usd"]
    assert run_event(cli, "--dry-run").data["at_most"]["calls"] == 0


def test_an_unknown_price_is_unknown_and_not_nothing(cli, provider):
    write_event(provider.agent(), "bot:rush")
    assert run_event(cli, "--dry-run").data["at_most"]["cost_usd"] is None
    data = run_event(cli).data
    assert (data["cost_usd"], {row["cost_usd"] for row in data["standings"]}) == (None, {None, 0})


def test_a_model_is_probed_once_for_all_its_entrants_and_runs(cli, provider):
    for pairs in (1, 2):
        write_event(model(provider), model(provider, "rich", bank=900), pairs=pairs, max_cost_usd="none")
        data = run_event(cli).data
        assert len(provider.requests) == 3 + len(model_replies())
        assert data["cost_usd"] == pytest.approx(0.04 * len(provider.requests))
        assert data["spend"]["probes_usd"] == pytest.approx(0.12)


def test_a_model_that_ignores_caps_plays_no_match(cli, provider):
    provider.answer = lambda request: Say(tokens=99)
    write_event(model(provider), "bot:rush", "bot:random", max_cost_usd="none")
    done = run_event(cli)
    assert (done.status, done.data["matches"], len(provider.requests)) == (3, 2, 3)
    assert "m failed its probe" in done.err
    assert run_event(cli, "--no-probe").status == 0


def test_the_limit_holds_across_restarts_with_many_calls_out(cli, provider):
    provider.answer = lambda request: Say(tokens=request.cap)

    def billed(limit):
        write_event(model(provider), "bot:turtle", pairs=30, concurrency=40, max_cost_usd=limit)
        done = run_event(cli, "--no-probe")
        assert (done.status, "Raise the limit" in done.err) == (3, True)
        total = sum(request.cap for request in provider.requests) / 100
        assert done.data["cost_usd"] == pytest.approx(total)
        return total

    spent = billed(3)
    assert 2.8 < spent <= 3
    assert billed(3) == spent
    assert 3.8 < billed(4) <= 4


def test_a_call_that_was_never_answered_counts_at_its_most(cli, provider):
    provider.script = [Raw(body=None), Say(usage={})]
    write_event(model(provider), "bot:turtle", concurrency=1, max_cost_usd=0.4)
    done = run_event(cli, "--no-probe")
    assert (done.status, len(provider.requests), done.data["cost_usd"]) == (3, 2, None)
    assert done.data["spend"]["unrecorded_usd_at_most"] == pytest.approx(0.32)
    assert (run_event(cli, "--no-probe").status, len(provider.requests)) == (3, 2)


def test_a_ledger_with_a_torn_line_goes_on():
    Path("calls.jsonl").write_text('{"call": 1, "most": 0.5}\n{"call": 2, "mo')
    ledger = Ledger.read(Path("calls.jsonl"))
    ledger.open_call(Purchase("m"), 0.25)
    ledger.save()
    assert Ledger.read(Path("calls.jsonl")).open == {1: (Purchase(), 0.5), 2: (Purchase("m"), 0.25)}


def test_entrants_share_their_endpoints_strictest_concurrency(cli, provider):
    out, lock = Counter(), threading.Lock()

    def answer(request):
        with lock:
            out["now"] += 1
            out["peak"] = max(out["peak"], out["now"])
        wait_for(lambda: out["peak"] >= 3)
        with lock:
            out["now"] -= 1
        return Say()

    provider.answer = answer
    write_event(model(provider, max_concurrent=3), model(provider, "n", max_concurrent=9), pairs=4)
    assert (run_event(cli, "--no-probe").status, out["peak"]) == (0, 3)


def account_with(**settings):
    account = Account(Ledger(Path("calls.jsonl")), None, RetryPolicy())
    account.endpoints["shared"].tighten(Entrant(agent="remote", **settings))
    return account


async def granted(account, endpoint):
    asking = asyncio.create_task(account.reserve(Purchase(), endpoint, 0, 0))
    await asyncio.wait([asking], timeout=0)
    return not asking.cancel()


async def test_a_rate_spaces_calls_out():
    account = account_with(requests_per_minute=2)
    assert [await granted(account, to) for to in ("shared", "shared", "other")] == [True, False, True]


async def test_a_429_holds_back_the_whole_endpoint_and_halves_its_calls_once():
    account = account_with()
    for number in [await account.reserve(Purchase(), "shared", 0, 0) for _ in range(8)]:
        await account.settle(number, CallOutcome(0, limited=True, after=60))
    assert [await granted(account, to) for to in ("shared", "shared", "other")] == [False, False, True]
    account.endpoints["shared"].next_call_at = 0
    assert [await granted(account, "shared") for _ in range(5)] == [True] * 4 + [False]


def test_an_endpoint_that_limits_hard_gives_the_same_standings(cli, provider):
    write_event(model(provider), "bot:random", pairs=10, concurrency=20)
    calm, slots = run_event(cli, "--no-probe", out="calm").data, threading.Semaphore(2)
    refused = threading.Event()

    def answer(request):
        if not slots.acquire(blocking=False):
            refused.set()
            return error(429, "slow down", {"retry-after": "0.05"})
        refused.wait(60)
        slots.release()
        return Say()

    provider.answer = answer
    assert run_event(cli, "--no-probe").data == calm
    assert refused.is_set()


def test_an_outage_suspends_only_that_entrants_matches(cli, provider):
    other = Provider()
    try:
        other.answer = lambda request: error(500, "down")
        write_event(
            model(other, "down"), model(provider, "up", price=FREE), "bot:rush", pairs=8, concurrency=2
        )
        done = run_event(cli, "--no-probe", "--retries", 0)
        assert (done.status, done.data["matches"], "down: " in done.err) == (3, 16, True)
        failed = len(other.requests)
        assert failed <= 4
        other.answer = lambda request: Say()
        assert (run_event(cli, "--no-probe").status, len(logs_in())) == (0, 48)
        assert len(provider.requests) + len(other.requests) - failed == len(model_replies())
    finally:
        other.close()


def test_a_raised_price_cannot_be_used_to_pass_the_limit(cli, provider):
    provider.answer = lambda request: Say(tokens=request.cap)
    cheap = {"input": 0, "output": 100}
    write_event(model(provider, price=cheap), "bot:turtle", rules="standard", max_cost_usd=0.005)
    run_event(cli, "--no-probe")
    provider.requests.clear()
    write_event(model(provider), "bot:turtle", rules="standard", max_cost_usd=1)
    for _ in range(3):
        assert run_event(cli, "--no-probe").status == 3
    assert 0 < sum(request.cap for request in provider.requests) / 100 <= 1


def test_the_last_of_the_money_finishes_matches(cli, provider):
    provider.answer = lambda request: Say(tokens=request.cap)
    write_event(model(provider), "bot:turtle", pairs=30, concurrency=40, max_cost_usd=1.9)  # 0.40 a match
    data = run_event(cli, "--no-probe").data
    assert data["matches"] == 4
    assert sum(row["cost_usd"] for row in data["standings"]) == data["cost_usd"] > 1.6


@pytest.mark.parametrize("flags", [[], ["--no-probe"]])
def test_an_endpoint_that_hangs_holds_up_nobody_else(cli, provider, monkeypatch, flags):
    monkeypatch.setattr("tokenbrawl.server.money.account.STALLED_AFTER", 0.3)
    hung, waits, others_done = Provider(), [], threading.Event()

    def answer(request):
        if len(provider.requests) >= 48:
            others_done.set()
        return Say()

    def hang(request):
        waits.append(others_done.wait(60))
        others_done.set()
        return Say()

    provider.answer = answer
    try:
        hung.answer = hang
        write_event(
            model(hung, "hung"), model(provider), "bot:turtle", pairs=6, concurrency=2, max_cost_usd="none"
        )
        hung_first = run_event(cli, *flags)
    finally:
        hung.close()
    assert (hung_first.status, all(waits)) == (0, True)


def test_tokens_a_minute_hold_a_call_until_older_ones_have_left_the_window():
    limits = EndpointLimits(tokens_per_minute=6000, recent={0: (100.0, 2000), 1: (110.0, 3000)})
    assert limits.pause_before(1000, now=120) <= 0
    assert [limits.pause_before(tokens, now=120) for tokens in (1001, 3001, 9000)] == [41, 51, 51]
    assert limits.pause_before(9000, now=171) <= 0


def test_a_call_is_synced_to_the_ledger_before_it_is_sent(cli, provider, monkeypatch):
    synced, real, late = [], Ledger.sync, []
    monkeypatch.setattr(Ledger, "sync", lambda ledger: (real(ledger), synced.append(1)))
    provider.answer = lambda request: late.append(len(synced) < len(provider.requests)) or Say()
    write_event(model(provider), "bot:turtle", concurrency=1)
    assert run_event(cli, "--no-probe").status == 0
    assert late and not any(late)
