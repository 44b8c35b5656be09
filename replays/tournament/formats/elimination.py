"""Seeded knockout brackets, in which an entrant is out after one lost meeting, or after two."""

from collections.abc import Sequence

from tokenbrawl.replays.tournament.entrant_record import EntrantRecord
from tokenbrawl.replays.tournament.formats.base import (
    BYE,
    EXTRA_PAIRS,
    UNKNOWN,
    Format,
    Meeting,
    ResultOf,
    Round,
    Size,
)


class SingleElimination(Format):
    name, title = "single-elimination", "single elimination"
    knockout = depends_on_results = True
    lives = 1

    def draw(self, result_of: ResultOf) -> list[Round]:
        return _Bracket(result_of).draw(self.entrants, double=self.lives == 2)

    def ranking_keys(
        self, records: Sequence[EntrantRecord], rounds: Sequence[Round], result_of: ResultOf
    ) -> Sequence[tuple[float, ...]]:
        """The round reached, then the share of the points."""
        return [(own.lost[-1] if len(own.lost) == self.lives else len(rounds), own.share) for own in records]

    def size(self) -> Size:
        # With two lives, the final may be played again.
        meetings, replays = self.lives * (self.entrants - 1), self.lives - 1
        depth, longest_meeting = (self.entrants - 1).bit_length(), 2 * (self.pairs + EXTRA_PAIRS)
        return Size(
            meetings * 2 * self.pairs,
            (meetings + replays) * longest_meeting,
            (self.lives * depth + replays) * longest_meeting,
        )


class DoubleElimination(SingleElimination):
    name, title, lives = "double-elimination", "double elimination", 2


class _Bracket:
    def __init__(self, result_of: ResultOf) -> None:
        self._result_of = result_of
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
            elif meeting.real and (result := self._result_of(meeting)):
                winner, loser = (a, b) if result.winner == a else (b, a)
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
