"""Everyone meets everyone once."""

from collections.abc import Iterator, Sequence

from tokenbrawl.replays.tournament.entrant_record import EntrantRecord
from tokenbrawl.replays.tournament.formats.base import (
    BYE,
    Format,
    Meeting,
    ResultOf,
    Round,
    Size,
)


class RoundRobin(Format):
    name, title, cross_table = "round-robin", "round robin", True

    def draw(self, result_of: ResultOf) -> list[Round]:
        return [
            Round(f"Round {number}", [Meeting("", 0, *pair) for pair in pairs if BYE not in pair])
            for number, pairs in enumerate(rounds_of_everyone(self.entrants), 1)
        ]

    def ranking_keys(
        self, records: Sequence[EntrantRecord], rounds: Sequence[Round], result_of: ResultOf
    ) -> Sequence[tuple[float, ...]]:
        """Points, then points among those who are tied, then wins."""
        return [
            (
                own.points,
                sum(own.against[n] for n, other in enumerate(records) if other.points == own.points),
                own.scores[1],
            )
            for own in records
        ]

    def size(self) -> Size:
        return self.size_of(self.entrants * (self.entrants - 1) // 2, self.entrants - 1)


def ordered_pair(a: int, b: int) -> tuple[int, int]:
    return (a, b) if b == BYE or BYE != a < b else (b, a)


def rounds_of_everyone(count: int) -> Iterator[list[tuple[int, int]]]:
    """Rounds in which everyone meets everyone once."""
    first, *rest = [*range(count), *[BYE] * (count % 2)]
    for turn in range(len(rest)):
        ring = [first, *rest[turn:], *rest[:turn]]
        yield sorted(ordered_pair(ring[n], ring[-1 - n]) for n in range(len(ring) // 2))
