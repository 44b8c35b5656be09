"""Who meets whom, from the results so far. Entrants are numbered by seed, from 0."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tokenbrawl.replays.tournament.plan import Plan
from tokenbrawl.replays.tournament.schedule import Meeting

BYE, UNKNOWN = -1, -2


class Round(NamedTuple):
    name: str
    meetings: list[Meeting]
    lower: bool = False
    """It is in the losers' bracket."""


class Verdict(NamedTuple):
    """A finished meeting: `a`'s share of the points, and the winner unless it is level."""

    share: float
    winner: int | None


Decide = Callable[[Meeting], Verdict | None]


def draw(plan: Plan, decide: Decide) -> list[Round]:
    count = len(plan.entrants)
    if plan.knockout:
        return _Bracket(decide).draw(count, plan.format == "double-elimination")
    if plan.format == "swiss":
        return _swiss(count, plan.rounds or 1, decide)
    if plan.format == "round-robin":
        rounds = ([Meeting("", 0, *pair) for pair in pairs if BYE not in pair] for pairs in _circle(count))
        return [Round(f"Round {number}", meetings) for number, meetings in enumerate(rounds, 1)]
    return [Round(plan.format.capitalize(), [Meeting("", 0, 0, other) for other in range(1, count)])]


def _ordered(a: int, b: int) -> tuple[int, int]:
    return (a, b) if b == BYE or BYE != a < b else (b, a)


def _circle(count: int) -> Iterator[list[tuple[int, int]]]:
    """Rounds in which everyone meets everyone once."""
    first, *rest = [*range(count), *[BYE] * (count % 2)]
    for turn in range(len(rest)):
        ring = [first, *rest[turn:], *rest[:turn]]
        yield sorted(_ordered(ring[n], ring[-1 - n]) for n in range(len(ring) // 2))


class _Bracket:
    def __init__(self, decide: Decide) -> None:
        self._decide = decide
        self._rounds: list[Round] = []

    def _play(self, stage: str, name: str, slots: Sequence[int]) -> tuple[list[int], list[int]]:
        """Neighbours meet. Returns the winners and the losers."""
        number, winners, losers = len(self._rounds), [], []
        meetings = [Meeting(stage, number, a, b) for a, b in zip(slots[::2], slots[1::2], strict=True)]
        self._rounds.append(Round(name, meetings, stage.startswith("L")))
        for meeting in meetings:
            _, _, a, b = meeting
            if BYE in (a, b):
                winner, loser = b if a == BYE else a, BYE
            elif meeting.real and (verdict := self._decide(meeting)):
                winner, loser = (a, b) if verdict.winner == a else (b, a)
            else:
                winner = loser = UNKNOWN
            winners.append(winner)
            losers.append(loser)
        return winners, losers

    def draw(self, count: int, double: bool) -> list[Round]:
        upper, lower, dropped = [0], list[int](), 0
        while len(upper) < count:
            upper = [seed for high in upper for seed in (high, 2 * len(upper) - 1 - high)]
        upper = [seed if seed < count else BYE for seed in upper]
        for number in range(1, len(upper).bit_length()):
            name = {2: "Final", 4: "Semi-finals", 8: "Quarter-finals"}.get(len(upper), f"Round {number}")
            upper, losers = self._play(f"W{number}", f"Winners' {name.lower()}" if double else name, upper)
            if not double:
                continue
            # Newcomers drop in at alternate ends, which puts off rematches.
            slots = [
                slot for pair in zip(lower, losers[:: (-1) ** (number + 1)], strict=False) for slot in pair
            ]
            lower = losers if number == 1 else slots
            for _ in range(1 if number == 1 else 2):
                if len(lower) > 1:
                    dropped += 1
                    lower = self._play(f"L{dropped}", f"Losers' round {dropped}", lower)[0]
        if double and self._play("F1", "Grand final", upper + lower)[0] == lower != [UNKNOWN]:
            self._play("F2", "Grand final, replayed", upper + lower)
        return self._rounds


def swiss_table(count: int, rounds: Sequence[Round], decide: Decide) -> list[tuple[float, float, float]]:
    """For each entrant: meeting points, its opponents' meeting points, and its summed match shares."""
    points, shares, met = [0.0] * count, [0.0] * count, []
    for meeting in (meeting for played in rounds for meeting in played.meetings):
        _, _, a, b = meeting
        if b == BYE:
            points[a] += 1
            shares[a] += 0.5
        elif meeting.real and (verdict := decide(meeting)):
            for entrant, other, share in ((a, b, verdict.share), (b, a, 1 - verdict.share)):
                points[entrant] += 0.5 if verdict.winner is None else verdict.winner == entrant
                shares[entrant] += share
                met.append((entrant, other))
    opposition = [0.0] * count
    for entrant, other in met:
        opposition[entrant] += points[other]
    return [(points[n], opposition[n], round(shares[n], 9)) for n in range(count)]


def _swiss(count: int, total: int, decide: Decide) -> list[Round]:
    rounds: list[Round] = []
    met: set[tuple[int, int]] = set()
    seats = count + count % 2
    for number in range(total):
        if any(m.real and not decide(m) for last in rounds[-1:] for m in last.meetings):
            break
        table = swiss_table(count, rounds, decide)
        if 2 * total > seats:
            # So many rounds could run into a dead end, which the rounds of a round robin cannot.
            points = {BYE: -0.5} | {entrant: row[0] for entrant, row in enumerate(table)}
            unplayed = (pairs for pairs in _circle(count) if pairs[0] not in met)
            pairs = min(unplayed, key=lambda pairs: sum((points[a] - points[b]) ** 2 for a, b in pairs))
        elif number == 0:
            half = count // 2
            pairs = [(n, n + half) for n in range(half)] + [(count - 1, BYE)] * (count % 2)
        else:
            pairs = _neighbours(sorted(range(count), key=table.__getitem__, reverse=True), met)
        met.update(pairs)
        rounds.append(Round(f"Round {number + 1}", [Meeting(f"R{number + 1}", number, *p) for p in pairs]))
    return rounds


def _neighbours(ranking: list[int], met: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """Each meets the next in the ranking whom it has not met. The bye is the lowest's who has not had one."""

    def new(a: int, b: int) -> bool:
        return _ordered(a, b) not in met

    waiting, stranded = list(ranking), []
    pairs: list[tuple[int, int]] = []
    bye = [(next(n for n in reversed(ranking) if new(n, BYE)), BYE)] if len(ranking) % 2 else []
    if bye:
        waiting.remove(bye[0][0])
    while waiting:
        first = waiting.pop(0)
        if (other := next((n for n in waiting if new(first, n)), None)) is None:
            stranded.append(first)
        else:
            waiting.remove(other)
            pairs.append((first, other))
    pairs = bye + pairs
    # Everyone has yet to meet half the field, so for any two left over some pair can be split between them.
    for a, b in list(pairwise(stranded))[::2]:
        x, y = next(
            (x, y) for pair in reversed(pairs) for x, y in (pair, pair[::-1]) if new(a, x) and new(b, y)
        )
        pairs = [pair for pair in pairs if x not in pair] + [(a, x), (b, y)]
    return sorted(
        (_ordered(*pair) for pair in pairs), key=lambda pair: (pair[1] == BYE, ranking.index(pair[0]))
    )
