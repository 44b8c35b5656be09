"""A tournament as plain data: the JSON of `tournament`, `compare` and `report`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tokenbrawl.replays.bank_use import BankUse, warnings_for
from tokenbrawl.replays.contest import contest_of
from tokenbrawl.replays.summary import total
from tokenbrawl.replays.tournament.event import Event, Tally, size_of
from tokenbrawl.replays.tournament.formats import BYE, swiss_table
from tokenbrawl.replays.tournament.played import Part
from tokenbrawl.replays.tournament.ratings import Observation, Ratings, rate, ratio_interval
from tokenbrawl.replays.tournament.schedule import Meeting

_NEAR_ORACLE, _ENOUGH = 0.98, 30


@dataclass
class Record:
    scores: Counter[float] = field(default_factory=Counter)
    against: Counter[int] = field(default_factory=Counter)
    """Half-points taken from each opponent."""
    parts: list[Part] = field(default_factory=list)
    costs: list[float | None] = field(default_factory=list)
    """Of its unfinished matches too."""
    lost: list[int] = field(default_factory=list)
    """The round of each meeting that it lost."""
    won: int = 0
    forfeits: int = 0

    @property
    def points(self) -> float:
        return self.scores[1] + self.scores[0.5] / 2

    @cached_property
    def bank_use(self) -> BankUse:
        return BankUse.total(part.bank_use for part in self.parts)

    @property
    def share(self) -> float:
        return self.points / len(self.parts) if self.parts else 0.5


def records_of(event: Event) -> list[Record]:
    records = [Record() for _ in event.plan.entrants]
    for tally in event.in_order():
        for sides, played in tally.matches():
            assert played.score is not None
            for side, score in enumerate((played.score, 1 - played.score)):
                record = records[sides[side]]
                record.scores[score] += 1
                record.forfeits += played.forfeit and score < 1
                record.against[sides[1 - side]] += round(2 * score)
                record.parts.append(played.parts[side])
        counted = tally.wanted(0)
        for slot, played in sorted(tally.played.items()):
            for side, part in enumerate(played.parts if slot < counted else ()):
                records[tally.meeting[2:][(side + slot) % 2]].costs.append(part.cost)
        if tally.verdict and (winner := tally.verdict.winner) is not None:
            _, number, a, b = tally.meeting
            records[winner].won += 1
            records[a + b - winner].lost.append(number)
    return records


def ranking(event: Event, records: Sequence[Record]) -> list[int]:
    """The entrants, first to last. The sort is stable, so the last tie-break is the seeding."""
    return sorted(range(len(records)), key=_merits(event, records).__getitem__, reverse=True)


def _merits(event: Event, records: Sequence[Record]) -> list[tuple[float, ...]]:
    plan, keys = event.plan, list[tuple[float, ...]]()
    if plan.knockout:
        lives = 1 + (plan.format == "double-elimination")
        keys = [(r.lost[-1] if len(r.lost) == lives else len(event.rounds), r.share) for r in records]
    elif plan.format == "swiss":
        keys = list(swiss_table(len(records), event.rounds, event.decide))
    elif plan.format == "round-robin":
        for record in records:
            level = sum(record.against[n] for n, other in enumerate(records) if other.points == record.points)
            keys.append((record.points, level, record.scores[1]))
    else:
        # Only the challenger met everyone, so the others are placed above or below it.
        keys = [(0.5,), *((record.share,) for record in records[1:])]
    return keys


class Rated(NamedTuple):
    """`ratings` leave out every pair with a remote entrant, which could be anything. `open` has them all."""

    ratings: Ratings
    open: Ratings
    accuracy: list[tuple[float, float] | None]
    repeats: int


def ratings_of(event: Event) -> Rated:
    observations, clusters = [], [list[tuple[float, float, float]]() for _ in event.plan.entrants]
    for tally in event.in_order():
        _, _, a, b = tally.meeting
        for (first, second), score, weight in tally.pairs():
            observations.append(Observation(a, b, score, weight))
            for side, entrant in enumerate((a, b)):
                one, two = first.parts[side], second.parts[1 - side]
                clusters[entrant].append((one.accuracy + two.accuracy, one.live + two.live, weight))
    repeats = round(sum(1 - observation.weight for observation in observations))
    remote = [side["kind"] == "remote" for side in event.plan.entrants]
    ratings = rate(len(remote), (seen for seen in observations if not (remote[seen.a] or remote[seen.b])))
    everyone = rate(len(remote), observations) if any(remote) else ratings
    return Rated(ratings, everyone, list(map(ratio_interval, clusters)), repeats)


def overview(event: Event) -> dict[str, Any]:
    plan, records = event.plan, records_of(event)
    (ratings, everyone, intervals, repeats), order = ratings_of(event), ranking(event, records)
    standings, warnings = [], []
    for rank, entrant in enumerate(order, 1):
        record, info = records[entrant], plan.entrants[entrant]
        live, costs = sum(part.live for part in record.parts), [part.cost for part in record.parts]
        accuracy = round(sum(part.accuracy for part in record.parts) / live, 6) if live else None
        row = {"name": info["name"], "rank": rank, "seed": entrant + 1, "kind": info["kind"]}
        row |= {"wins": record.scores[1], "draws": record.scores[0.5], "losses": record.scores[0]}
        row |= {"points": record.points, "meetings_won": record.won, "meetings_lost": len(record.lost)}
        remote = info["kind"] == "remote"
        row |= {"forfeits": record.forfeits, "rated_in": "self-reported" if remote else "main"}
        row |= zip(
            ("rating", "low", "high"),
            (everyone if remote else ratings).of(entrant) or [None] * 3,
            strict=True,
        )
        row["near_oracle"] = remote and live >= _ENOUGH and (accuracy or 0) >= _NEAR_ORACLE
        if row["near_oracle"]:
            warnings.append(f"{info['name']}'s accuracy is near the oracle's, and anyone can run the solver.")
        if record.forfeits:
            warnings.append(
                f"{info['name']} forfeited {record.forfeits:,} of its matches. Those pairs are not rated."
            )
        low, high = [round(end, 4) for end in ends] if (ends := intervals[entrant]) else (None, None)
        row |= {"accuracy": accuracy, "accuracy_low": low, "accuracy_high": high, "live": live}
        row["tokens"] = sum(part.tokens for part in record.parts)
        row["cost_usd"] = total(record.costs)
        row["cost_a_match_usd"] = total([cost and cost / len(costs) for cost in costs]) if costs else None
        if len({part.source for part in record.parts}) > 1:
            warnings.append(f"{info['name']}'s source file was edited between its matches.")
        row |= {"thoughts": record.bank_use.thoughts, "bank": None if info["kind"] == "bot" else info["bank"]}
        warnings += warnings_for(info, record.bank_use)
        standings.append(row)
    for split in [fit for fit in (everyone, ratings) if len(fit.groups) > 1][:1]:
        groups = "; ".join(", ".join(plan.names[n] for n in group) for group in split.groups)
        warnings.append(f"These groups have not met, so a rating in one says nothing of another: {groups}.")
    if repeats:
        warnings.append(
            f"Pairs that repeated another move for move, and so do not narrow the intervals: {repeats:,}."
        )
    tallies, merits = event.in_order(), _merits(event, records)
    comparison = _comparison(event, tallies[0]) if plan.format == "compare" else None
    if comparison:
        warnings.append("The test chose when to stop, so quote its interval and not those of the ratings.")
    champion = comparison["stronger"] if comparison else plan.names[order[0]]
    return {
        "title": plan.title,
        "format": plan.format,
        "contest": contest_of(plan.entrants),
        "status": "finished" if event.finished else "unfinished",
        "matches": sum(len(record.parts) for record in records) // 2,
        "matches_at_most": size_of(plan)[1],
        "champion": champion if event.finished else None,
        "tie_break": event.finished and not comparison and merits[order[0]][0] == merits[order[1]][0],
        "standings": standings,
        "comparison": comparison,
        "rounds": [
            {"name": name, "losers": lower, "meetings": [_meeting(event, meeting) for meeting in meetings]}
            for name, meetings, lower in event.rounds
        ],
        "warnings": warnings,
    }


def _meeting(event: Event, meeting: Meeting) -> dict[str, Any]:
    names, tally = event.plan.names, event.tallies.get(meeting)
    verdict = tally.verdict if tally else None
    return {
        "entrants": [names[entrant] if entrant >= 0 else None for entrant in meeting[2:]],
        "byes": [entrant == BYE for entrant in meeting[2:]],
        "points": list(tally.points()) if tally else None,
        "finished": verdict is not None,
        "winner": names[verdict.winner] if verdict and verdict.winner is not None else None,
        "folder": tally.folder if tally else None,
    }


def _comparison(event: Event, tally: Tally) -> dict[str, Any]:
    assert tally.test is not None
    plan, winner, (low, high) = event.plan, tally.verdict and tally.verdict.winner, tally.test.interval()
    return {
        "finding": tally.finding,
        "stronger": plan.names[winner] if isinstance(winner, int) else None,
        "pairs": tally.read,
        "repeating": tally.repeating,
        "score": tally.points()[0] / (2 * tally.read) if tally.read else None,
        "low": round(low, 4),
        "high": round(high, 4),
        "margin": plan.margin,
        "alpha": plan.alpha,
    }
