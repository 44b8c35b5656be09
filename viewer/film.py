"""A log as a numbered run of frames. It shows completed decision points only, never a pending reply."""

from pathlib import Path
from typing import NamedTuple

from tokenbrawl.replays.frames import LogError
from tokenbrawl.replays.log import Log
from tokenbrawl.sim.bank import in_reflex
from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.match import FORFEIT, Ruling
from tokenbrawl.viewer.grading import Grading
from tokenbrawl.viewer.paint import smooth
from tokenbrawl.viewer.sources import Source

FPS = 60
OUTRO = 120
"""Frames after a match's last tick, for the fall and the result."""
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

    def __init__(self, log: Log, wait_for_grades: bool) -> None:
        game = log.match.game
        assert isinstance(game, Fighter)
        self.log = log
        self.steps = log.match.steps
        self.sides = log.header["agents"]
        self.pace = game.ruleset.interval
        """Frames from one decision point to the next."""
        self.rules = game.ruleset
        self.grading = Grading(log.match, wait_for_grades)

    @property
    def over(self) -> bool:
        return self.log.match.result is not None

    @property
    def forfeited(self) -> bool:
        return self.log.match.result is not None and self.log.match.result.reason == FORFEIT

    @property
    def last(self) -> int:
        return len(self.steps) * self.pace + (OUTRO if self.over else 0)

    @property
    def span(self) -> int:
        """The decision points that a timeline must have room for."""
        return max(1, len(self.steps)) if self.over else self.rules.decisions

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

    def who(self, frame: int, side: int) -> tuple[str, str]:
        """A side's name and kind. Before a takeover, the moves are those of the original's players."""
        if self.decision(frame) < self.log.match.inherited:
            return "".join(self.log.header["origin"]["agents"][side : side + 1]), "original"
        return self.sides[side]["name"], self.sides[side]["kind"]

    def metered(self, side: int) -> bool:
        return self.sides[side]["kind"] not in ("bot", "person")

    def dry_from(self, side: int) -> int | None:
        """The frame on which a side enters Reflex Mode."""
        if not self.metered(side):
            return None
        if in_reflex(self.sides[side]["bank"]):
            return self.log.match.inherited * self.pace
        dry = (r for step in self.steps for r in step.rulings if r.side == side and in_reflex(r.bank))
        return next((ruling.decision * self.pace + min(_DRAIN, self.pace) for ruling in dry), None)

    def purse(self, frame: int, side: int) -> Purse | None:
        full, decision = self.sides[side]["bank"], self.decision(frame)
        if full is None or not self.metered(side) or decision < self.log.match.inherited:
            return None
        before, after = (
            ruling.bank or 0 if ruling else full
            for ruling in (self.latest(decision - 1, side), self.latest(decision, side))
        )
        paid = smooth((frame - decision * self.pace) / min(_DRAIN, self.pace))
        dry = self.dry_from(side)
        reflex_for = frame - dry if dry is not None and frame >= dry else None
        return Purse(full, before, round(before + (after - before) * paid), after, reflex_for)


class Feed:
    """Keeps a film up with its source. `film` is None until a header has arrived."""

    def __init__(self, source: Source, wait_for_grades: bool = False) -> None:
        self.source = source
        self.film: Film | None = None
        self.problem = ""
        self._wait = wait_for_grades

    def poll(self) -> bool:
        """Take in what is new, and say whether anything was. After bad data, what came before is kept."""
        changed = False
        if not self.problem and not (self.film and self.film.log.finished):
            try:
                for record in self.source.poll():
                    if record["type"] == "sealed":
                        if self.film:
                            self.film.log.add_sealed(record)
                    elif self.film is None or record["type"] == "header":
                        self.film = Film(Log.begin(record, Path(self.source.name)), self._wait)
                    else:
                        self.film.log.add(record)
                    changed = True
            except LogError as error:
                self.problem, changed = f"{self.source.name}: {error}.", True
        return (self.film is not None and self.film.grading.catch_up()) or changed

    def opened(self) -> Film:
        """The film of a source that should have one by now. Raises LogError."""
        self.poll()
        if self.film is None:
            raise LogError(self.problem or f"{self.source.name}: it is empty, or was cut off in its header.")
        return self.film
