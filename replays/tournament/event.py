"""A tournament's state. It takes finished matches in any order, and reads them in the plan's."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tokenbrawl.replays.tournament.formats import Round, Verdict, draw
from tokenbrawl.replays.tournament.plan import Plan
from tokenbrawl.replays.tournament.played import Played
from tokenbrawl.replays.tournament.schedule import Fixture, Meeting
from tokenbrawl.replays.tournament.sequential import Finding, SequentialTest

EXTRA_PAIRS = 3
"""A level knockout meeting goes on a pair at a time for so long. Then the higher seed goes through."""
STALE_AFTER = 10
"""A comparison stops when so many pairs in a row only repeat earlier ones."""


class Pair(NamedTuple):
    """`weight` is under 1 where pairs repeat move for move, so that together they count once."""

    matches: tuple[Played, Played]
    score: float
    """The meeting's `a`'s, out of 2."""
    weight: float


class Tally:
    """One meeting between two entrants."""

    def __init__(self, plan: Plan, meeting: Meeting) -> None:
        self._plan, self.meeting = plan, meeting
        self.played: dict[int, Played] = {}
        self.verdict: Verdict | None = None
        self.test = SequentialTest(plan.margin, plan.alpha) if plan.format == "compare" else None
        self.finding: Finding | None = None
        self.read = 0
        """The pairs, from the first, that are complete."""
        self._points, self._stale = 0.0, 0
        self._seen: set[tuple[int, int]] = set()
        # By name and not by seed, so that reordering a round robin keeps its logs.
        self._first, second = sorted(meeting[2:], key=plan.slugs.__getitem__)
        stage = f"{meeting.stage}/" if meeting.stage else ""
        self.folder = f"matches/{stage}{plan.slugs[self._first]}_{plan.slugs[second]}"

    @property
    def done(self) -> int:
        return sum(1 for _ in self.matches())

    def fixture(self, slot: int) -> Fixture:
        """`slot` is twice its pair's number, plus one if the meeting's `b` is on the left."""
        _, number, a, b = self.meeting
        sides, pair = (b, a) if slot % 2 else (a, b), slot // 2
        path = f"{self.folder}/{pair + 1}{'a' if sides[0] == self._first else 'b'}.tbr"
        return Fixture(self.meeting, slot, sides, number * (self._plan.pairs + EXTRA_PAIRS) + pair, path)

    def wanted(self, ahead: int = 1) -> int:
        """The matches that count as things stand. A comparison may look so many pairs ahead."""
        if self.verdict:
            return 2 * self.read
        if self.test:
            return 2 * min(self._plan.pairs, self.read + ahead)
        return 2 * max(self._plan.pairs, self.read + 1)

    def add(self, slot: int, played: Played) -> None:
        self.played[slot] = played
        while self.verdict is None and (pair := self._pair(self.read)):
            self.read += 1
            self._points += pair.score
            self.verdict = self._compared(pair) if self.test else self._counted()

    def _pair(self, number: int) -> Pair | None:
        first, second = self.played.get(2 * number), self.played.get(2 * number + 1)
        if first is None or second is None or first.score is None or second.score is None:
            return None
        return Pair((first, second), first.score + 1 - second.score, 1)

    def _counted(self) -> Verdict | None:
        plan, (_, _, a, b), share = self._plan, self.meeting, self._points / (2 * self.read)
        if self.read < plan.pairs:
            return None
        if share != 0.5 or not plan.knockout:
            return Verdict(share, None if share == 0.5 else a if share > 0.5 else b)
        return Verdict(share, min(a, b)) if self.read == plan.pairs + EXTRA_PAIRS else None

    def _compared(self, pair: Pair) -> Verdict | None:
        assert self.test is not None
        plays = (pair.matches[0].play, pair.matches[1].play)
        self._stale = self._stale + 1 if plays in self._seen else 0
        self._seen.add(plays)
        # Repeats count too. Leaving them out would favour whoever wins in more varied ways.
        self.finding = self.test.add(pair.score / 2)
        if self.finding is None and (self.read == self._plan.pairs or self.repeating):
            self.finding = "undecided"
        winner = {"A": self.meeting.a, "B": self.meeting.b}.get(self.finding or "")
        return Verdict(self._points / (2 * self.read), winner) if self.finding else None

    @property
    def repeating(self) -> bool:
        return self._stale >= STALE_AFTER

    def matches(self) -> Iterator[tuple[tuple[int, int], Played]]:
        """The finished matches that count, each with its entrants by side."""
        _, _, a, b = self.meeting
        for slot in range(self.wanted(0)):
            if (played := self.played.get(slot)) and played.score is not None:
                yield ((b, a) if slot % 2 else (a, b)), played

    def points(self) -> tuple[float, float]:
        scores = [(played.score or 0, sides[0] == self.meeting.a) for sides, played in self.matches()]
        own = sum(score if left else 1 - score for score, left in scores)
        return float(own), float(len(scores) - own)

    def pairs(self) -> list[Pair]:
        """The complete pairs that count toward ratings."""
        game, found = self._plan.make_game(), []
        for number in range(self.wanted(0) // 2):
            if (pair := self._pair(number)) and not any(match.forfeit for match in pair.matches):
                found.append((game.opening(self._plan.seed + self.fixture(2 * number).turn), pair))
        total = Counter(opening for opening, _ in found)
        plays = {(opening, *(match.play for match in pair.matches)) for opening, pair in found}
        distinct = Counter(opening for opening, *_ in plays)
        return [pair._replace(weight=distinct[opening] / total[opening]) for opening, pair in found]


class Event:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.tallies: dict[Meeting, Tally] = {}
        """Every meeting whose two entrants are known."""
        self.rounds: list[Round] = []
        self._redraw()

    def series(self, meeting: Meeting) -> Tally:
        return self.tallies[meeting]

    def decide(self, meeting: Meeting) -> Verdict | None:
        return self.tallies[meeting].verdict if meeting in self.tallies else None

    def _redraw(self) -> list[Tally]:
        self.rounds = draw(self.plan, self.decide)
        meetings = [meeting for drawn in self.rounds for meeting in drawn.meetings if meeting.real]
        new = [Tally(self.plan, meeting) for meeting in meetings if meeting not in self.tallies]
        self.tallies |= {tally.meeting: tally for tally in new}
        return new

    def add(self, fixture: Fixture, played: Played) -> list[Tally]:
        tally = self.tallies[fixture.meeting]
        undecided = tally.verdict is None
        tally.add(fixture.slot, played)
        return self._redraw() if undecided and tally.verdict and self.plan.staged else []

    def in_order(self) -> list[Tally]:
        return [self.tallies[meeting] for drawn in self.rounds for meeting in drawn.meetings if meeting.real]

    @property
    def finished(self) -> bool:
        return all(tally.verdict for tally in self.tallies.values())


def size_of(plan: Plan) -> tuple[int, int, int]:
    """The fewest and the most matches in all, and the most that any one entrant plays."""
    count, each = len(plan.entrants), 2 * plan.pairs
    depth, longest = (count - 1).bit_length(), each + 2 * EXTRA_PAIRS
    match plan.format:
        case "single-elimination":
            return (count - 1) * each, (count - 1) * longest, depth * longest
        case "double-elimination":
            return (2 * count - 2) * each, (2 * count - 1) * longest, (2 * depth + 1) * longest
        case "compare":
            return 2, each, each
    rounds = plan.rounds or count - 1
    meetings = {"swiss": rounds * (count // 2), "gauntlet": count - 1}.get(
        plan.format, count * (count - 1) // 2
    )
    return meetings * each, meetings * each, rounds * each
