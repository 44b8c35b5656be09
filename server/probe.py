"""The probe: three calls that check whether an agent can play, before a whole match is paid for."""

import asyncio
from collections.abc import Awaitable
from dataclasses import replace
from typing import Any, Literal, NamedTuple, cast

from tokenbrawl.agents.player import Fault
from tokenbrawl.agents.prompts.template import default_template, prompter
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays import records
from tokenbrawl.replays.summary import cost
from tokenbrawl.server.match_setup import AgentSpec, Participant, enter
from tokenbrawl.server.retry import RetryPolicy, call_with_retries
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.bank import REFLEX_CAP, Budget
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.games import load_game
from tokenbrawl.sim.grammar import GRAMMARS, LATEST_GRAMMAR
from tokenbrawl.sim.match import Match
from tokenbrawl.sim.ruling import Ruling

LARGE_BANK = 1024
SMALL_BANK = 24
PROBE_CALLS, PROBE_OUTPUT = 3, LARGE_BANK + 2 * SMALL_BANK
# A model that answers briefly never reaches a cap, so this prompt asks it for a long reply.
_LONG_REPLY_TEMPLATE = (
    "[system]\nFollow the instruction.\n[turn]\nCount from 1 to 60, in words.\n[reflex]\nCount.\n"
)


class Finding(NamedTuple):
    """The result of one of the probe's checks."""

    check: str
    status: Literal["pass", "warn", "fail"]
    detail: str


async def probe(participant: Participant, game: Game[Any], retry_policy: RetryPolicy) -> dict[str, Any]:
    """Probe an agent, and return the report that `tokenbrawl probe --json` prints.

    It makes three calls: an ordinary turn, a request for a long reply under a low cap, and a turn in Reflex
    Mode.
    """
    player, side, halt = participant.player, participant.side, asyncio.Event()
    retry_policy = replace(retry_policy, retries=min(retry_policy.retries, 1))
    rulings: list[Ruling] = []

    async def ask(bank: int, template: str) -> Ruling:
        budget = Budget(bank, "own", records.METERING[side["kind"]], effort=side.get("effort"))
        match = Match(game, game.opening(0), [budget] * game.sides)
        turn, agent = Turn(match, 0, 0, prompter(game, template)), await player.join()
        if player.instant:
            answer = cast(Answer, agent(turn))
        else:
            answer = await call_with_retries(
                lambda: cast(Awaitable[Answer], agent(turn)), retry_policy, halt, lambda _: None
            )
        rulings.append(match.rule(0, answer))
        return rulings[-1]

    findings: list[Finding] = []
    standard = default_template(game.name)
    try:
        await call_with_retries(player.check, retry_policy, halt, lambda _: None)
        first = await ask(LARGE_BANK, standard)
        served = (first.answer.call or {}).get("model")
        findings.append(Finding("endpoint", "pass", f"answered as {served}" if served else "answered"))
        findings += [_check_format(first), _check_metering(first)]
        findings.append(_check_cap(await ask(SMALL_BANK, _LONG_REPLY_TEMPLATE)))
        findings.append(_check_reflex(await ask(0, standard)))
    except Fault as fault:
        findings = [found for found in findings if found.check != "endpoint"]
        findings.insert(0, Finding("endpoint", "fail", str(fault)))
    return {
        "agent": side["name"],
        "kind": side["kind"],
        "ok": all(found.status != "fail" for found in findings),
        "checks": [found._asdict() for found in findings],
        "calls": [records.reply(ruling) for ruling in rulings],
        "tokens": sum(ruling.tokens for ruling in rulings),
        "price": side.get("price"),
        "cost_usd": cost(side, rulings),
    }


async def probe_agent(spec: AgentSpec) -> dict[str, Any]:
    """Probe an agent in the fighter under its standard rules, outside any tournament or bench."""
    game = load_game("fighter")
    participant = enter(spec, game)
    try:
        return await probe(participant, game, RetryPolicy())
    finally:
        await participant.player.close()


def found_endless_thinking(report: dict[str, Any]) -> bool:
    """Return whether the probe's call in Reflex Mode was cut off before it wrote anything but thinking."""
    in_reflex = [call for call in report["calls"] if call["cap"] == REFLEX_CAP]
    return any(call["verdict"] == "truncated" and _only_thinking(call["text"]) for call in in_reflex)


def _only_thinking(text: str) -> bool:
    """Return whether a cut-off reply is empty once its thinking is removed."""
    return not GRAMMARS[LATEST_GRAMMAR].drop_thinking(text, cut_off=True).strip()


def _check_format(ruling: Ruling) -> Finding:
    """Check that the reply named a legal action in the expected format."""
    if ruling.verdict == "ok":
        return Finding("format", "pass", f"played {ruling.action} for {ruling.tokens} tokens")
    return Finding(
        "format", "warn", f"its reply was {ruling.verdict} under a cap of {ruling.cap}: {_quote(ruling)}"
    )


def _check_metering(ruling: Ruling) -> Finding:
    """Check that the reply came with a count of its tokens."""
    if ruling.metering == "estimated":
        return Finding(
            "metered", "warn", "no usage reported: tokens are estimated, and hidden thinking is missed"
        )
    how = {"provider": "usage comes from the provider", "none": "a bot spends no tokens"}
    return Finding("metered", "pass", how.get(ruling.metering, "usage is self-reported"))


def _check_cap(ruling: Ruling) -> Finding:
    """Check that the reply kept within its cap on tokens."""
    if ruling.verdict == "overdrawn":
        return Finding(
            "cap",
            "fail",
            f"{ruling.tokens} tokens ({ruling.metering}) under a cap of {ruling.cap}, so replies will be "
            "overdrawn. For a model, try the other cap_field",
        )
    if ruling.answer.finish == "length" or ruling.tokens == ruling.cap:
        return Finding("cap", "pass", f"stopped at a cap of {ruling.cap}")
    return Finding("cap", "pass", f"kept under a cap of {ruling.cap}, though it never reached it")


def _check_reflex(ruling: Ruling) -> Finding:
    """Check that the agent managed to act within the few tokens of Reflex Mode."""
    if ruling.verdict == "ok":
        return Finding("reflex", "pass", f"played {ruling.action} within {REFLEX_CAP} tokens")
    if _only_thinking(ruling.answer.text):
        advice = "If it cannot stop thinking, set `reflex`, as with --reflex bot:random"
        return Finding(
            "reflex", "fail", f"cannot act in Reflex Mode: no answer within {REFLEX_CAP} tokens. {advice}"
        )
    return Finding(
        "reflex", "fail", f"cannot act in Reflex Mode on this try ({ruling.verdict}): {_quote(ruling)}"
    )


def _quote(ruling: Ruling) -> str:
    """Return the end of the reply's text, quoted and on one line."""
    text = " ".join(ruling.answer.text.split())
    return repr(text if len(text) <= 60 else "..." + text[-57:])
