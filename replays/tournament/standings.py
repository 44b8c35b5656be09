"""A tournament as plain data: the JSON of `tournament`, `compare` and `report`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tokenbrawl.replays.bank_use import warnings_for
from tokenbrawl.replays.contest import contest_of
from tokenbrawl.replays.summary import total
from tokenbrawl.replays.tournament.entrant_record import EntrantRecord
from tokenbrawl.replays.tournament.formats.base import BYE, Meeting
from tokenbrawl.replays.tournament.ratings import Observation, Ratings, rate, ratio_interval
from tokenbrawl.replays.tournament.state import MeetingState, TournamentState

_NEAR_ORACLE, _ENOUGH = 0.98, 30


def records_of(event: TournamentState) -> list[EntrantRecord]:
    records = [EntrantRecord() for _ in event.plan.entrants]
    for meeting_state in event.in_order():
        for sides, played in meeting_state.matches():
            assert played.score is not None
            for side, score in enumerate((played.score, 1 - played.score)):
                record = records[sides[side]]
                record.scores[score] += 1
                record.forfeits += played.forfeit and score < 1
                record.against[sides[1 - side]] += round(2 * score)
                record.parts.append(played.parts[side])
        counted = meeting_state.wanted(0)
        for slot, played in sorted(meeting_state.played.items()):
            for side, part in enumerate(played.parts if slot < counted else ()):
                records[meeting_state.meeting[2:][(side + slot) % 2]].costs.append(part.cost)
        if meeting_state.result and (winner := meeting_state.result.winner) is not None:
            _, number, a, b = meeting_state.meeting
            records[winner].won += 1
            records[a + b - winner].lost.append(number)
    return records


def ranking(event: TournamentState, records: Sequence[EntrantRecord]) -> list[int]:
    """The entrants, first to last. The sort is stable, so the last tie-break is the seeding."""
    return sorted(range(len(records)), key=_merits(event, records).__getitem__, reverse=True)


def _merits(event: TournamentState, records: Sequence[EntrantRecord]) -> Sequence[tuple[float, ...]]:
    return event.plan.pairing.ranking_keys(records, event.rounds, event.result_of)


class Rated(NamedTuple):
    """`ratings` leave out every pair with a remote entrant, which could be anything. `open` has them all."""

    ratings: Ratings
    open: Ratings
    accuracy: list[tuple[float, float] | None]
    repeats: int


def ratings_of(event: TournamentState) -> Rated:
    observations, clusters = [], [list[tuple[float, float, float]]() for _ in event.plan.entrants]
    for meeting_state in event.in_order():
        _, _, a, b = meeting_state.meeting
        for (first, second), score, weight in meeting_state.pairs():
            observations.append(Observation(a, b, score, weight))
            for side, entrant in enumerate((a, b)):
                one, two = first.parts[side], second.parts[1 - side]
                clusters[entrant].append((one.accuracy + two.accuracy, one.live + two.live, weight))
    repeats = round(sum(1 - observation.weight for observation in observations))
    remote = [side["kind"] == "remote" for side in event.plan.entrants]
    ratings = rate(len(remote), (seen for seen in observations if not (remote[seen.a] or remote[seen.b])))
    everyone = rate(len(remote), observations) if any(remote) else ratings
    return Rated(ratings, everyone, list(map(ratio_interval, clusters)), repeats)


def overview(event: TournamentState) -> dict[str, Any]:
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
    meeting_states, merits = event.in_order(), _merits(event, records)
    comparison = _comparison(event, meeting_states[0]) if plan.pairing.sequential else None
    if comparison:
        warnings.append("The test chose when to stop, so quote its interval and not those of the ratings.")
    champion = comparison["stronger"] if comparison else plan.names[order[0]]
    return {
        "title": plan.title,
        "format": plan.format,
        "contest": contest_of(plan.entrants),
        "status": "finished" if event.finished else "unfinished",
        "matches": sum(len(record.parts) for record in records) // 2,
        "matches_at_most": plan.pairing.size().most,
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


def _meeting(event: TournamentState, meeting: Meeting) -> dict[str, Any]:
    names, meeting_state = event.plan.names, event.meeting_states.get(meeting)
    result = meeting_state.result if meeting_state else None
    return {
        "entrants": [names[entrant] if entrant >= 0 else None for entrant in meeting[2:]],
        "byes": [entrant == BYE for entrant in meeting[2:]],
        "points": list(meeting_state.points()) if meeting_state else None,
        "finished": result is not None,
        "winner": names[result.winner] if result and result.winner is not None else None,
        "folder": meeting_state.folder if meeting_state else None,
    }


def _comparison(event: TournamentState, meeting_state: MeetingState) -> dict[str, Any]:
    assert meeting_state.test is not None
    plan, winner, (low, high) = (
        event.plan,
        meeting_state.result and meeting_state.result.winner,
        meeting_state.test.interval(),
    )
    return {
        "finding": meeting_state.finding,
        "stronger": plan.names[winner] if isinstance(winner, int) else None,
        "pairs": meeting_state.read,
        "repeating": meeting_state.repeating,
        "score": meeting_state.points()[0] / (2 * meeting_state.read) if meeting_state.read else None,
        "low": round(low, 4),
        "high": round(high, 4),
        "margin": plan.margin,
        "alpha": plan.alpha,
    }
