"""A tournament's dry run: what is left to play, and the most that it can cost."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

from tokenbrawl.agents.prompts.template import prompter
from tokenbrawl.agents.turn import Turn
from tokenbrawl.replays.calibration import needs_calibration
from tokenbrawl.replays.tournament.plan import TournamentPlan
from tokenbrawl.replays.tournament.standings import records_of
from tokenbrawl.server.calibration import calibration_name
from tokenbrawl.server.costs import (
    BYTES_A_TOKEN,
    forecast_cost,
    max_calibration_totals,
    max_calls,
    max_match_output,
    max_resent_tokens,
    prompt_bytes,
)
from tokenbrawl.server.probe import PROBE_CALLS, PROBE_OUTPUT
from tokenbrawl.server.runs.preparation import model_key
from tokenbrawl.server.tournament.directory import inspect_folder
from tokenbrawl.server.tournament.file import TournamentConfig
from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.bank import Budget, Pacing
from tokenbrawl.sim.match import Match


def _prompt_sizes(plan: TournamentPlan, pacing: Pacing) -> tuple[int, int, int]:
    """Measure how large a match's prompts get, by playing a few matches with random moves.

    Returns the most decisions in a match, the bytes in the largest first prompt, and the most bytes by which
    the prompt grew per decision.
    """
    game, rng, first, growth, decisions = plan.make_game(), Random(0), 0, 0, 0
    prompts, budget = prompter(game, plan.prompt, plan.wording), Budget(10**6, pacing, "none")
    for seed in range(6):
        match, sizes = Match(game, game.opening(seed), [budget] * game.sides), list[int]()
        decisions = game.most_left(match.state, 0)
        while match.result is None and len(sizes) < 60:
            sizes.append(prompt_bytes(Turn(match, 0, seed, prompts)))
            for side in match.waiting():
                match.rule(side, Answer(rng.choice(game.legal(match.state, side))))
            match.advance()
        first = max(first, sizes[0])
        growth = max(
            [growth, *((later - sizes[0]) // n for n, (_, later) in enumerate(pairwise(sizes), 1) if n > 3)]
        )
    return decisions, first, growth


def forecast(config: TournamentConfig, out: Path) -> dict[str, Any]:
    """Return the JSON of a dry run: what is left to play in the folder `out`, and the most it can cost."""
    folder = inspect_folder(out, config.plan)
    plan, records_so_far = folder.state.plan, records_of(folder.state)
    fewest, most, _ = plan.pairing.size()
    prompt_sizes = {
        pacing: _prompt_sizes(plan, pacing) for pacing in {side["pacing"] for side in plan.entrants}
    }
    done, finished = sum(len(record.parts) for record in records_so_far) // 2, folder.state.finished
    rows: list[dict[str, Any]] = []
    probed, calibrated, game = set(folder.ledger.probes), set[str](), plan.make_game()
    for number, (side, record) in enumerate(zip(plan.entrants, records_so_far, strict=True)):
        decisions, first, growth = prompt_sizes[side["pacing"]]
        matches = 0 if finished else min(plan.pairing.most_matches(number) - len(record.parts), most - done)
        at_most: Counter[str] = Counter()
        if side["kind"] in ("model", "custom"):
            calls, mean_prompt = max_calls(side, decisions), first + growth * (decisions - 1) // 2
            at_most.update(
                calls=matches * calls,
                input_tokens=matches * (calls * mean_prompt + max_resent_tokens(side, decisions)),
                output_tokens=matches * max_match_output(side, decisions),
            )
        if side["kind"] == "model" and not finished and model_key(side) not in probed:
            probed.add(model_key(side))
            at_most.update(calls=PROBE_CALLS, input_tokens=PROBE_CALLS * first, output_tokens=PROBE_OUTPUT)
        if needs_calibration(side) and (name := calibration_name(side, game, plan.prompt)) not in calibrated:
            calibrated.add(name)
            at_most.update(max_calibration_totals(side, first + 10 * growth))
        calls, read, written = at_most["calls"], at_most["input_tokens"], at_most["output_tokens"]
        rows.append(
            {
                "name": side["name"],
                "kind": side["kind"],
                "matches": matches,
                "calls": calls,
                "input_tokens": read,
                "output_tokens": written,
                "cost_usd": forecast_cost(side, calls, read, written),
                "likely_cost_usd": forecast_cost(side, calls, read / BYTES_A_TOKEN, written),
            }
        )
    totals = {
        key: None if None in (column := [row[key] for row in rows]) else round(sum(column), 6)
        for key in ("calls", "input_tokens", "output_tokens", "cost_usd", "likely_cost_usd")
    }
    return {
        "title": plan.title,
        "format": plan.format,
        "pairs": plan.pairs,
        "matches_done": done,
        "matches_left": [0, 0] if finished else [max(1, fewest - done), most - done],
        "uncalibrated": [side["name"] for side in plan.entrants if needs_calibration(side)],
        "at_most": totals,
        "entrants": rows,
        "spent_usd": round(folder.spent(), 9),
        "max_cost_usd": config.max_cost,
    }
