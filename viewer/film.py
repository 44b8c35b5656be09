"""A log as a numbered run of frames. It shows completed decision points only, never a pending reply."""

from typing import Any, NamedTuple

from tokenbrawl.replays.log import Log
from tokenbrawl.replays.thought_effect import ThoughtEffect, effect_of_thought
from tokenbrawl.sim.bank import REFLEX_CAP, in_reflex
from tokenbrawl.sim.match import FORFEIT
from tokenbrawl.sim.ruling import Ruling
from tokenbrawl.viewer.grading import Grading
from tokenbrawl.viewer.kit import Kit
from tokenbrawl.viewer.paint import smooth

FPS = 60
OUTRO = 120
"""Frames after a match's last tick, for its ending."""
_DRAIN = 16


class Purse(NamedTuple):
    """A Token Bank in one frame. `level` falls from `before` to `after` while a reply is paid for."""

    full: int
    before: int
    level: int
    after: int
    reflex_for: int | None
    """Frames since Reflex Mode began, if it has."""


class Film:
    """Frame N is tick N of the match. An unfinished one ends on a still of its next decision point."""

    def __init__(self, log: Log, kit: Kit, wait_for_grades: bool) -> None:
        self.log, self.kit, self.game = log, kit, log.match.game
        self.steps = log.match.steps
        self.sides = log.header["agents"]
        self.pace = kit.pace(self.game)
        """Frames from one decision point to the next."""
        self.grading = Grading(log.match, wait_for_grades)

    @property
    def over(self) -> bool:
        return self.log.match.result is not None

    @property
    def forfeited(self) -> bool:
        return self.log.match.result is not None and self.log.match.result.reason == FORFEIT

    @property
    def first(self) -> int:
        """Where it opens. A match that was set up for a few decisions opens at the first of them."""
        return self.log.match.inherited * self.pace if self.log.match.stop else 0

    @property
    def last(self) -> int:
        return len(self.steps) * self.pace + (OUTRO if self.over else 0)

    @property
    def span(self) -> int:
        """The decision points that a timeline must have room for."""
        match = self.log.match
        return max(1, len(self.steps) + (0 if self.over else self.game.decisions_left(match.state, 0)))

    def blind(self, playing: bool) -> bool:
        """Whether to show only what the player may know. A person's unfinished match can be resumed."""
        unfinished = not self.over and any(side["kind"] == "person" for side in self.sides)
        return self.game.hidden and (playing or unfinished)

    def state(self, decision: int) -> Any:
        return self.steps[decision].state if decision < len(self.steps) else self.log.match.state

    def decision(self, frame: int) -> int:
        """The decision point that a frame belongs to. In an unfinished match it may not be played yet."""
        return min(frame // self.pace, max(0, len(self.steps) - self.over))

    def place(self, frame: int) -> str:
        return f"decision {self.decision(frame)}, tick {frame}"

    def next_reply(self, frame: int) -> int | None:
        """The first frame after this one on which a reply appears."""
        later = range(frame // self.pace + 1, len(self.steps))
        return next((index * self.pace for index in later if self.steps[index].rulings), None)

    def ruling(self, decision: int, side: int) -> Ruling | None:
        rulings = self.steps[decision].rulings if decision < len(self.steps) else ()
        return next((ruling for ruling in rulings if ruling.side == side), None)

    def latest(self, decision: int, side: int) -> Ruling | None:
        """The side's reply at a decision point, or else its last one before."""
        return next(filter(None, (self.ruling(index, side) for index in range(decision, -1, -1))), None)

    def effect(self, ruling: Ruling) -> ThoughtEffect | None:
        """What the decision's thought did, if it bought one."""
        return effect_of_thought(ruling, self.grading.grades.get((ruling.decision, ruling.side)))

    def reflex_terms(self, side: int) -> str:
        """What Reflex Mode means for a side, for its banner."""
        bot = self.sides[side].get("reflex")
        return f"{bot} plays".upper() if bot else f"{REFLEX_CAP} TOKENS A REPLY"

    def who(self, frame: int, side: int) -> tuple[str, str]:
        """A side's name and kind. Before a takeover, the moves are those of the original's players."""
        if self.decision(frame) < self.log.match.inherited:
            return "".join(self.log.header["origin"]["agents"][side : side + 1]), "original"
        return self.sides[side]["name"], self.sides[side]["kind"]

    def label(self, frame: int, side: int) -> str:
        kind = self.who(frame, side)[1]
        return "REMOTE, SELF-REPORTED" if kind == "remote" else kind.upper()

    def allowance(self, frame: int, side: int) -> str:
        """What to say of a side that has no purse."""
        kind, cap = self.who(frame, side)[1], self.sides[side].get("cap")
        if kind == "original":
            return "From the original match"
        if not self.metered(side):
            return f"No Token Bank: a {kind} spends none"
        return f"No Token Bank: at most {cap:,} tokens a reply" if cap else "No Token Bank"

    def metered(self, side: int) -> bool:
        return self.sides[side]["kind"] not in ("bot", "person")

    def dry_from(self, side: int) -> int | None:
        """The frame on which a side enters Reflex Mode."""
        if not self.metered(side):
            return None
        if in_reflex(self.sides[side]["bank"]) or in_reflex(self.sides[side].get("cap")):
            return self.log.match.inherited * self.pace
        is_dry = self.log.match.sides[side].budget.is_dry
        dry = (r for step in self.steps for r in step.rulings if r.side == side and is_dry(r.bank))
        return next((ruling.decision * self.pace + min(_DRAIN, self.pace) for ruling in dry), None)

    def purse(self, frame: int, side: int) -> Purse | None:
        full, decision = self.sides[side]["bank"], self.decision(frame)
        if not self.metered(side) or decision < self.log.match.inherited:
            return None
        dry = self.dry_from(side)
        reflex_for = frame - dry if dry is not None and frame >= dry else None
        if full is None:
            return None if reflex_for is None else Purse(0, 0, 0, 0, reflex_for)
        before, after = (
            ruling.bank or 0 if ruling else full
            for ruling in (self.latest(decision - 1, side), self.latest(decision, side))
        )
        paid = smooth((frame - decision * self.pace) / min(_DRAIN, self.pace))
        return Purse(full, before, round(before + (after - before) * paid), after, reflex_for)
