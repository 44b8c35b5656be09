"""The first entrant meets each of the others. A comparison is a gauntlet of two that stops by a test."""

from collections.abc import Sequence

from tokenbrawl.replays.tournament.entrant_record import EntrantRecord
from tokenbrawl.replays.tournament.formats.base import Format, Meeting, ResultOf, Round, Size


class Gauntlet(Format):
    name = title = "gauntlet"

    def draw(self, result_of: ResultOf) -> list[Round]:
        return [
            Round(self.name.capitalize(), [Meeting("", 0, 0, other) for other in range(1, self.entrants)])
        ]

    def ranking_keys(
        self, records: Sequence[EntrantRecord], rounds: Sequence[Round], result_of: ResultOf
    ) -> Sequence[tuple[float, ...]]:
        """Only the first entrant has met everyone, so the others are placed above or below it."""
        return [(0.5,), *((record.share,) for record in records[1:])]

    def size(self) -> Size:
        return self.size_of(self.entrants - 1, self.entrants - 1)

    def most_matches(self, entrant: int) -> int:
        return 2 * self.pairs if entrant else self.size().longest


class Comparison(Gauntlet):
    name, title, sequential = "compare", "comparison", True

    def size(self) -> Size:
        return super().size()._replace(fewest=2)
