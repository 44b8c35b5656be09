"""A tournament's state. It takes finished matches in any order, and reads them in the plan's."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tokenbrawl.replays.runs.match_summary import MatchSummary
from tokenbrawl.replays.runs.schedule import ScheduledMatch
from tokenbrawl.replays.tournament.formats.base import EXTRA_PAIRS, Meeting, MeetingResult, Round
from tokenbrawl.replays.tournament.plan import TournamentPlan
from tokenbrawl.replays.tournament.sequential import Finding, SequentialTest

STALE_AFTER = 10
"""A comparison stops when so many pairs in a row only repeat earlier ones."""


class Pair(NamedTuple):
    """`weight` is under 1 where pairs repeat move for move, so that together they count once."""

    matches: tuple[MatchSummary, MatchSummary]
    score: float
    """The meeting's `a`'s, out of 2."""
    weight: float


class MeetingState:
    """One meeting between two entrants."""

    set_size = 2

    def __init__(self, plan: TournamentPlan, meeting: Meeting) -> None:
        self._plan, self.meeting = plan, meeting
        self.key, self.entrants = meeting, meeting[2:]
        self.played: dict[int, MatchSummary] = {}
        self.result: MeetingResult | None = None
        self.test = SequentialTest(plan.margin, plan.alpha) if plan.pairing.sequential else None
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

    def scheduled(self, slot: int) -> ScheduledMatch:
        """`slot` is twice its pair's number, plus one if the meeting's `b` is on the left."""
        _, _, a, b = self.meeting
        sides, pair = (b, a) if slot % 2 else (a, b), slot // 2
        path = f"{self.folder}/{pair + 1}{'a' if sides[0] == self._first else 'b'}.tbr"
        return ScheduledMatch(self.meeting, slot, sides, path)

    def wanted(self, ahead: int = 1) -> int:
        """The matches that count as things stand. A comparison may look so many pairs ahead."""
        if self.result:
            return 2 * self.read
        if self.test:
            return 2 * min(self._plan.pairs, self.read + ahead)
        return 2 * max(self._plan.pairs, self.read + 1)

    def add(self, slot: int, played: MatchSummary) -> None:
        self.played[slot] = played
        while self.result is None and (pair := self._pair(self.read)):
            self.read += 1
            self._points += pair.score
            self.result = self._compared(pair) if self.test else self._counted()

    def _pair(self, number: int) -> Pair | None:
        first, second = self.played.get(2 * number), self.played.get(2 * number + 1)
        if first is None or second is None or first.score is None or second.score is None:
            return None
        return Pair((first, second), first.score + 1 - second.score, 1)

    def _counted(self) -> MeetingResult | None:
        plan, (_, _, a, b), share = self._plan, self.meeting, self._points / (2 * self.read)
        if self.read < plan.pairs:
            return None
        if share != 0.5 or not plan.pairing.knockout:
            return MeetingResult(share, None if share == 0.5 else a if share > 0.5 else b)
        return MeetingResult(share, min(a, b)) if self.read == plan.pairs + EXTRA_PAIRS else None

    def _compared(self, pair: Pair) -> MeetingResult | None:
        assert self.test is not None
        plays = (pair.matches[0].play, pair.matches[1].play)
        self._stale = self._stale + 1 if plays in self._seen else 0
        self._seen.add(plays)
        # Repeats count too. Leaving them out would favour whoever wins in more varied ways.
        self.finding = self.test.add(pair.score / 2)
        if self.finding is None and (self.read == self._plan.pairs or self.repeating):
            self.finding = "undecided"
        winner = {"A": self.meeting.a, "B": self.meeting.b}.get(self.finding or "")
        return MeetingResult(self._points / (2 * self.read), winner) if self.finding else None

    @property
    def repeating(self) -> bool:
        return self._stale >= STALE_AFTER

    def matches(self) -> Iterator[tuple[tuple[int, int], MatchSummary]]:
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
                found.append(
                    (game.opening(self._plan.seed + self._plan.pair_number(self.meeting, number)), pair)
                )
        total = Counter(opening for opening, _ in found)
        plays = {(opening, *(match.play for match in pair.matches)) for opening, pair in found}
        distinct = Counter(opening for opening, *_ in plays)
        return [pair._replace(weight=distinct[opening] / total[opening]) for opening, pair in found]


class TournamentState:
    def __init__(self, plan: TournamentPlan) -> None:
        self.plan = plan
        self.meeting_states: dict[Meeting, MeetingState] = {}
        """Every meeting whose two entrants are known."""
        self.rounds: list[Round] = []
        self._redraw()

    def group(self, key: Meeting) -> MeetingState:
        return self.meeting_states[key]

    def result_of(self, meeting: Meeting) -> MeetingResult | None:
        return self.meeting_states[meeting].result if meeting in self.meeting_states else None

    def _redraw(self) -> list[MeetingState]:
        self.rounds = self.plan.pairing.draw(self.result_of)
        meetings = [meeting for drawn in self.rounds for meeting in drawn.meetings if meeting.real]
        new = [MeetingState(self.plan, meeting) for meeting in meetings if meeting not in self.meeting_states]
        self.meeting_states |= {meeting_state.meeting: meeting_state for meeting_state in new}
        return new

    def add(self, scheduled: ScheduledMatch, summary: MatchSummary) -> list[MeetingState]:
        meeting_state = self.meeting_states[scheduled.group]
        undecided = meeting_state.result is None
        meeting_state.add(scheduled.slot, summary)
        return (
            self._redraw()
            if undecided and meeting_state.result and self.plan.pairing.depends_on_results
            else []
        )

    def in_order(self) -> list[MeetingState]:
        return [
            self.meeting_states[meeting]
            for drawn in self.rounds
            for meeting in drawn.meetings
            if meeting.real
        ]

    @property
    def finished(self) -> bool:
        return all(meeting_state.result for meeting_state in self.meeting_states.values())
