"""A match's grades for the viewer. The solver comes in the background, so that playback need not wait."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tokenbrawl.replays.context_overflow import context_overflow_at
from tokenbrawl.replays.grades import Grade, grade
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.match import Match
from tokenbrawl.sim.solving import Advance, Solver, TooLarge, Watcher, watcher


class _Background(Watcher):
    def __init__(self, grading: "Grading") -> None:
        self._grading = grading

    @contextmanager
    def task(self, label: str) -> Iterator[Advance]:
        def advance(done: float) -> None:
            if not threading.main_thread().is_alive():
                raise SystemExit
            self._grading.status = f"{label}: {done:.0%}"

        advance(0)
        yield advance


class Grading:
    """`status` says why there are no grades, and is empty once there are."""

    def __init__(self, match: Match, wait: bool) -> None:
        self.status = "Loading grades"
        self.grades: dict[tuple[int, int], Grade] = {}
        """By decision point and side."""
        self.values: list[float] = []
        """Side 0's expected score before each decision point, and after the last."""
        self._until: int | None = None
        self._match = match
        self._solver: Solver | None = None
        self._thread = threading.Thread(target=self._in_background, args=(match.game,))
        if wait:
            self._obtain(match.game)
        else:
            self._thread.start()

    def _in_background(self, game: Game[Any]) -> None:
        watcher.set(_Background(self))
        try:
            self._obtain(game)
        except (MemoryError, RuntimeError) as error:  # The second is also how a solve hears of the exit.
            self.status = f"No grades: the solver failed ({error or 'out of memory'})"

    def _obtain(self, game: Game[Any]) -> None:
        try:
            solver = game.solver()
        except TooLarge:
            self.status = "No grades: these rules are too large to solve"
            return
        solver.assess([])  # Loads the compiled code here, not in the middle of a frame.
        self._solver = solver

    @property
    def loading(self) -> bool:
        return self._thread.is_alive()

    def catch_up(self) -> bool:
        """Grade the decision points that are new, and say whether there were any."""
        match, done = self._match, len(self.values)
        if self._solver is None or done > len(match.steps):
            return False
        first = max(0, done - 1)
        if (until := context_overflow_at(match)) != self._until:
            self._until, self.grades, first = until, {}, 0
        for found in grade(match, first):
            self.grades[found.ruling.decision, found.ruling.side] = found
        states = [step.state for step in match.steps[done:]] + [match.state]
        self.values += map(self._solver.value, states)
        self.status = ""
        return True

    def why_none(self, decision: int) -> str:
        outgrown = self._until is not None and decision >= self._until
        return "No grade: the conversation had outgrown the model" if outgrown else self.status

    def worst_first(self, side: int | None = None) -> list[Grade]:
        """The errors of one side or of both."""
        errors = (g for g in self.grades.values() if g.label != "best" and side in (None, g.ruling.side))
        return sorted(errors, key=lambda found: -round(found.regret, 9))
