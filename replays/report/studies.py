"""Figures for a tournament in which one model was entered several times with different settings.

They show how its rating varies with the size of its Token Bank, and what it gains by choosing when to spend
its tokens (the pacing `own`) over being given an equal share for each decision (the pacing `even`).
"""

import json
from collections.abc import Container, Iterable
from typing import Any

from tokenbrawl.replays.records import Side
from tokenbrawl.replays.tournament.plan import TournamentPlan
from tokenbrawl.replays.tournament.ratings import Ratings
from tokenbrawl.replays.tournament.standings import records_of
from tokenbrawl.replays.tournament.state import TournamentState


def _differing_only_in(plan: TournamentPlan, setting: str, unfair: Container[int]) -> Iterable[list[int]]:
    """Return the groups of entrants that differ in `setting`, and in nothing else that affects play.

    Bots, entrants with no bank and the entrants in `unfair` are left out.
    """
    groups: dict[str, list[int]] = {}
    for entrant, side in enumerate(plan.entrants):
        if side["kind"] != "bot" and side["bank"] is not None and entrant not in unfair:
            same = {
                key: value for key, value in side.items() if key not in ("name", "price", "source", setting)
            }
            groups.setdefault(json.dumps(same, sort_keys=True), []).append(entrant)
    return (group for group in groups.values() if len({plan.entrants[n].get(setting) for n in group}) > 1)


def unfair_controls(tournament: TournamentState) -> set[int]:
    """Return the numbers of the entrants with the pacing `even` that had most of their replies cut off.

    Their share of tokens was too small to answer in, so they would be unfair baselines. `budget_curves` and
    `pacing_worth` take this set as `unfair`, and leave those entrants out.
    """
    entrants = enumerate(zip(tournament.plan.entrants, records_of(tournament), strict=True))
    return {
        n for n, (side, record) in entrants if side["pacing"] == "even" and record.bank_use.mostly_cut_off
    }


def _about(side: Side) -> dict[str, Any]:
    return {"model": f"{side['provider']}:{side['model']}", "kind": side["kind"]}


def budget_curves(plan: TournamentPlan, ratings: Ratings, unfair: Container[int]) -> list[dict[str, Any]]:
    """Return the rating at each bank size, for each agent that was entered with several bank sizes."""
    curves = []
    for group in _differing_only_in(plan, "bank", unfair):
        points = [
            {
                "name": plan.names[n],
                "bank": plan.entrants[n]["bank"],
                "rating": r[0],
                "low": r[1],
                "high": r[2],
            }
            for n in sorted(group, key=lambda n: plan.entrants[n]["bank"] or 0)
            if (r := ratings.of(n)) and ratings.gap(n, group[0])
        ]
        if len(points) > 1:
            side = plan.entrants[group[0]]
            curves.append(_about(side) | {"pacing": side["pacing"], "points": points})
    return curves


def pacing_worth(plan: TournamentPlan, ratings: Ratings, unfair: Container[int]) -> list[dict[str, Any]]:
    """Return the Elo gain of `own` pacing over `even` pacing, for each agent that was entered with both."""
    rows = []
    for group in _differing_only_in(plan, "pacing", unfair):
        by_pacing = {plan.entrants[n]["pacing"]: n for n in reversed(group)}
        own, even = by_pacing.get("own"), by_pacing.get("even")
        if own is not None and even is not None and (gap := ratings.gap(own, even)):
            row = {"bank": plan.entrants[own]["bank"], "own": plan.names[own], "even": plan.names[even]}
            rows.append(
                _about(plan.entrants[own]) | row | dict(zip(("elo", "low", "high"), gap, strict=True))
            )
    return rows


def frontier(points: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return the (price, rating) points that no equally cheap or cheaper point beats, cheapest first."""
    best: list[tuple[float, float]] = []
    for price, rating in sorted(points, key=lambda point: (point[0], -point[1])):
        if not best or rating > best[-1][1]:
            best.append((price, rating))
    return best
