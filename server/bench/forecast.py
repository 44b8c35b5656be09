"""What is left of a bench: the most that it can cost, and what perfect play would."""

from collections import Counter
from pathlib import Path
from typing import Any

from tokenbrawl.agents import bots
from tokenbrawl.agents.prompts.template import prompter_for
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays import records
from tokenbrawl.replays.bench.plan import SOLVER, BenchPlan
from tokenbrawl.replays.calibration import needs_calibration
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.records import Header, Side
from tokenbrawl.replays.summary import is_free
from tokenbrawl.server.bench.directory import survey
from tokenbrawl.server.costs import (
    BYTES_A_TOKEN,
    FRAMING,
    most_calls,
    most_cost,
    most_for_calibration,
    most_handed_back,
    most_match_output,
    most_output,
    prompt_bytes,
)
from tokenbrawl.server.probe import PROBE_CALLS, PROBE_OUTPUT
from tokenbrawl.server.runs.config import RunConfig
from tokenbrawl.server.runs.preparation import model_of
from tokenbrawl.sim.game import Game

USUAL_REPLY = 400
_NEWS = 300
"""Bytes by which a later turn's prompt can be longer than the first, for telling what happened."""
_KEYS = ("calls", "input_tokens", "output_tokens")


def _first_prompt(game: Game[Any], header: Header) -> tuple[int, int]:
    """Its bytes, and those of its last message, which is the part that each turn adds."""
    turn = Turn(Log(header, game).match, 0, 0, prompter_for(game, header))
    return prompt_bytes(turn), len(turn.messages[-1]["content"].encode()) + 2 * FRAMING


def _perfect_calls(game: Game[Any], header: Header) -> Counter[int]:
    """By side."""
    match = Log(header | {"agents": [SOLVER] * game.sides}, game).match
    prompts, oracle, calls = prompter_for(game, header), bots.make("oracle", game), Counter[int]()
    while match.result is None:
        for side in match.waiting():
            calls[side] += 1
            match.rule(side, oracle(Turn(match, side, records.luck(header), prompts)))
        match.advance()
    return calls


def _tokens(calls: int, first: float, growth: float, output: int) -> Counter[str]:
    read = round(calls * first + growth * calls * (calls - 1) / 2)
    return Counter(dict(zip(_KEYS, (calls, read, output), strict=True)))


def _priced(side: Side, counts: Counter[str]) -> dict[str, Any]:
    cost = 0.0 if is_free(side) or not counts["calls"] else None
    if cost is None and "price" in side:
        cost = round(most_cost(side, counts["input_tokens"], counts["output_tokens"]), 6)
    return {key: counts[key] for key in _KEYS} | {"cost_usd": cost}


def forecast(config: RunConfig[BenchPlan], out: Path) -> dict[str, Any]:
    """Return the JSON of a dry run: what is left to play in the folder `out`, and what it can cost."""
    folder = survey(out, config.plan)
    plan, most, usual = folder.state.plan, Counter[str](), Counter[str]()
    left = [scheduled for cell_tasks in folder.state.in_order() for scheduled in cell_tasks.left()]
    for scheduled in left if plan.agent["kind"] in ("model", "custom") else ():
        game, header = plan.set_up(scheduled)
        agent, remembers, perfect = (
            header["agents"][0],
            "conversation" in header,
            _perfect_calls(game, header),
        )
        first, turn = _first_prompt(game, header)
        longest = header.get("stop") or game.most_left(game.start(tuple(header["opening"])), 0)
        reply = most_output(agent, agent.get("cap"))
        short = min(USUAL_REPLY, reply)
        for side in (side for side, entrant in enumerate(scheduled.sides) if entrant == 0):
            written, each = most_match_output(agent, longest), most_calls(agent, 1)
            if each == 1:
                written = min(written, longest * reply)
            once = _tokens(longest, first + _NEWS * (longest > 1), (turn + _NEWS) * remembers, 0)
            # Each reply is read again on every later turn.
            longest_reply = reply if each == 1 else written
            once["input_tokens"] += remembers * min(
                written * (longest - 1), longest_reply * longest * (longest - 1) // 2
            )
            most += Counter({key: each * count for key, count in once.items()})
            most += Counter(input_tokens=most_handed_back(agent, longest), output_tokens=written)
            calls, growth = perfect[side], (turn / BYTES_A_TOKEN + short) * remembers
            usual += _tokens(
                calls, first / BYTES_A_TOKEN, growth, min(calls * short, most_match_output(agent, calls))
            )
    if left and plan.agent["kind"] == "model" and model_of(plan.agent) not in folder.ledger.probes:
        most += _tokens(PROBE_CALLS, 2 * first, 0, PROBE_OUTPUT)
    if left and needs_calibration(plan.agent):
        most += Counter(dict(zip(_KEYS, most_for_calibration(plan.agent, first + _NEWS), strict=True)))
    return {
        "uncalibrated": [plan.agent["name"]] if needs_calibration(plan.agent) else [],
        "suite": plan.suite,
        "name": plan.agent["name"],
        "kind": plan.agent["kind"],
        "cells": {name: len(cell.tasks) for name, cell in plan.cells.items()},
        "tasks_done": sum(cell_tasks.done for cell_tasks in folder.state.in_order()),
        "tasks_left": len(left),
        "at_most": _priced(plan.agent, most),
        "perfect_play": _priced(plan.agent, usual),
        "spent_usd": round(folder.spent(), 9),
        "max_cost_usd": config.max_cost,
    }
