"""What entering one model several times shows: strength against budget, and what its pacing is worth."""

import json
from collections.abc import Container, Iterable
from typing import Any

from tokenbrawl.replays.records import Side
from tokenbrawl.replays.tournament.plan import TournamentPlan
from tokenbrawl.replays.tournament.ratings import Ratings
from tokenbrawl.replays.tournament.standings import records_of
from tokenbrawl.replays.tournament.state import TournamentState


def _alike(plan: TournamentPlan, but: str, unfair: Container[int]) -> Iterable[list[int]]:
    """Groups of entrants that differ in one setting, and in nothing else that affects play."""
    groups: dict[str, list[int]] = {}
    for entrant, side in enumerate(plan.entrants):
        if side["kind"] != "bot" and side["bank"] is not None and entrant not in unfair:
            same = {key: value for key, value in side.items() if key not in ("name", "price", "source", but)}
            groups.setdefault(json.dumps(same, sort_keys=True), []).append(entrant)
    return (group for group in groups.values() if len({plan.entrants[n].get(but) for n in group}) > 1)


def unfair_controls(event: TournamentState) -> set[int]:
    """The evenly paced entrants that had most of their replies cut off. No figure is drawn from them."""
    entrants = enumerate(zip(event.plan.entrants, records_of(event), strict=True))
    return {
        n for n, (side, record) in entrants if side["pacing"] == "even" and record.bank_use.mostly_cut_off
    }


def _about(side: Side) -> dict[str, Any]:
    return {"model": f"{side['provider']}:{side['model']}", "kind": side["kind"]}


def budget_curves(plan: TournamentPlan, ratings: Ratings, unfair: Container[int]) -> list[dict[str, Any]]:
    curves = []
    for group in _alike(plan, "bank", unfair):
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
    rows = []
    for group in _alike(plan, "pacing", unfair):
        by_pacing = {plan.entrants[n]["pacing"]: n for n in reversed(group)}
        own, even = by_pacing.get("own"), by_pacing.get("even")
        if own is not None and even is not None and (gap := ratings.gap(own, even)):
            row = {"bank": plan.entrants[own]["bank"], "own": plan.names[own], "even": plan.names[even]}
            rows.append(
                _about(plan.entrants[own]) | row | dict(zip(("elo", "low", "high"), gap, strict=True))
            )
    return rows


def frontier(points: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """Of (price, rating) points, those that nothing as cheap beats, the cheapest first."""
    best: list[tuple[float, float]] = []
    for price, rating in sorted(points, key=lambda point: (point[0], -point[1])):
        if not best or rating > best[-1][1]:
            best.append((price, rating))
    return best
