"""In each round, entrants meet their neighbours in the ranking, with no rematch."""

from collections.abc import Sequence
from itertools import pairwise

from tokenbrawl.replays.tournament.entrant_record import EntrantRecord
from tokenbrawl.replays.tournament.formats.base import BYE, Format, Meeting, ResultOf, Round, Size
from tokenbrawl.replays.tournament.formats.round_robin import ordered_pair, rounds_of_everyone
from tokenbrawl.sim.errors import InputError


class Swiss(Format):
    name, title, depends_on_results = "swiss", "Swiss", True

    def draw(self, result_of: ResultOf) -> list[Round]:
        return _swiss(self.entrants, self.checked_rounds(), result_of)

    def ranking_keys(
        self, records: Sequence[EntrantRecord], rounds: Sequence[Round], result_of: ResultOf
    ) -> Sequence[tuple[float, ...]]:
        return swiss_table(self.entrants, rounds, result_of)

    def size(self) -> Size:
        return self.size_of(self.checked_rounds() * (self.entrants // 2), self.checked_rounds())

    def checked_rounds(self) -> int:
        if self.rounds is not None and self.rounds > (most := most_swiss_rounds(self.entrants)):
            raise InputError(
                f"{self.entrants} entrants cannot play {self.rounds} Swiss rounds without a rematch. "
                f"Set rounds to {most} or fewer."
            )
        return self.rounds or (self.entrants - 1).bit_length()


def most_swiss_rounds(entrants: int) -> int:
    return entrants - 1 + entrants % 2


def swiss_table(count: int, rounds: Sequence[Round], result_of: ResultOf) -> list[tuple[float, float, float]]:
    """For each entrant: meeting points, its opponents' meeting points, and its summed match shares."""
    points, shares, met = [0.0] * count, [0.0] * count, []
    for meeting in (meeting for played in rounds for meeting in played.meetings):
        _, _, a, b = meeting
        if b == BYE:
            points[a] += 1
            shares[a] += 0.5
        elif meeting.real and (result := result_of(meeting)):
            for entrant, other, share in ((a, b, result.share), (b, a, 1 - result.share)):
                points[entrant] += 0.5 if result.winner is None else result.winner == entrant
                shares[entrant] += share
                met.append((entrant, other))
    opposition = [0.0] * count
    for entrant, other in met:
        opposition[entrant] += points[other]
    return [(points[n], opposition[n], round(shares[n], 9)) for n in range(count)]


def _swiss(count: int, total: int, result_of: ResultOf) -> list[Round]:
    rounds: list[Round] = []
    met: set[tuple[int, int]] = set()
    sides = count + count % 2
    for number in range(total):
        if any(m.real and not result_of(m) for last in rounds[-1:] for m in last.meetings):
            break
        table = swiss_table(count, rounds, result_of)
        if 2 * total > sides:
            # So many rounds could run into a dead end, which the rounds of a round robin cannot.
            points = {BYE: -0.5} | {entrant: row[0] for entrant, row in enumerate(table)}
            unplayed = (pairs for pairs in rounds_of_everyone(count) if pairs[0] not in met)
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
        return ordered_pair(a, b) not in met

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
        (ordered_pair(*pair) for pair in pairs), key=lambda pair: (pair[1] == BYE, ranking.index(pair[0]))
    )
