"""A match as a state machine with no I/O. The referee drives it, and reading a log drives it again."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from operator import contains
from typing import Any, Literal, NamedTuple

from tokenbrawl.sim import grammar
from tokenbrawl.sim.answer import Answer, Finish
from tokenbrawl.sim.bank import Budget, Metering, cap_for, in_reflex, meter
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.game import Game, Moves, Opening, Result

FORFEIT = "forfeit"
OVERFLOW, STOPPED = "context", "stopped"
"""The reasons for ending with no scores: a conversation outgrew its model; only so much was to be played."""
Verdict = Literal["overdrawn", "ok", "illegal", "refused", "truncated", "unparsed"]


class Ruling(NamedTuple):
    """An answer and what the rules made of it. `bank` is after the debit of `tokens`."""

    decision: int
    side: int
    answer: Answer
    cap: int | None
    reflex: bool
    tokens: int
    metering: Metering
    verdict: Verdict
    action: str
    bank: int | None
    effort: str | None
    note: str | None
    named: str | None = None
    """The action that the reply named, legal or not."""


class Step(NamedTuple):
    """A completed decision point: the state before it, and the rulings in side order."""

    state: Any
    moves: Moves
    rulings: tuple[Ruling, ...]


@dataclass(slots=True)
class Seat:
    """All that carries over for one side from a decision to the next."""

    budget: Budget
    bank: int | None
    effort: str | None = None
    note: str | None = None


class Match:
    """Call `rule` for each side in `waiting`, then `advance`, until there is a `result`.

    A ruling changes nothing but `pending` until `advance`, so no side can learn of the other's.
    """

    def __init__(
        self,
        game: Game[Any],
        opening: Opening,
        budgets: Sequence[Budget],
        grammar_version: int = grammar.VERSION,
    ) -> None:
        self.game = game
        self.opening = opening
        self.grammar = grammar_version
        self.state = game.start(opening)
        self.seats = [Seat(budget, budget.bank) for budget in budgets]
        self.steps: list[Step] = []
        self.pending: dict[int, Ruling] = {}
        self.result = game.result(self.state)
        self.inherited = 0
        """How many of the first steps came from another match. They have no rulings."""
        self.stop: int | None = None
        """It ends, with no scores, after so many decision points of its own."""
        self.conversation = False
        """Each side's prompt holds its earlier turns and replies."""

    def inherit(self, history: Sequence[Sequence[str | None]]) -> None:
        """Start from another match's moves, which must stop where someone is to act."""
        game = self.game
        for index, moves in enumerate(history):
            asked = () if self.result else game.to_act(self.state)
            allowed = [
                (*game.legal(self.state, side), game.penalty) if side in asked else (None,)
                for side in range(game.sides)
            ]
            if self.result or len(moves) != game.sides or not all(map(contains, allowed, moves)):
                raise InputError(f"Its origin's moves at decision {index} are against the rules.")
            self.steps.append(Step(self.state, tuple(moves), ()))
            self.state = game.step(self.state, tuple(moves))
            self.result = game.result(self.state)
        if self.result or not self.waiting():
            raise InputError("Its origin's moves stop where nobody is to act.")
        self.inherited = len(history)

    @property
    def answered(self) -> bool:
        """Whether it holds a reply, or a result, of its own."""
        return len(self.steps) > self.inherited or bool(self.pending) or self.result is not None

    def forfeit(self, sides: Sequence[int]) -> None:
        """End it against sides that did not answer. If none did, it is a draw."""
        everyone = range(self.game.sides)
        lost = 0.5 if len(sides) == len(everyone) > 1 else 0.0
        self.result = Result(tuple(lost if side in sides else 1.0 for side in everyone), FORFEIT)

    def remembers(self, side: int) -> bool:
        """Whether the side's prompt holds earlier turns of its own."""
        return self.conversation and any(r.side == side for step in self.steps for r in step.rulings)

    def overflow(self) -> None:
        """End it because a side's conversation no longer fits its model. That is nobody's loss."""
        self.result = Result((), OVERFLOW)

    def waiting(self) -> Sequence[int]:
        """The sides that still owe an answer at this decision point."""
        asked = self.game.to_act(self.state)
        return [side for side in asked if side not in self.pending] if self.pending else asked

    def reflex(self, side: int) -> bool:
        """A cap with room for only one word has the same effect as an empty bank."""
        seat = self.seats[side]
        return in_reflex(seat.bank) or in_reflex(seat.budget.cap)

    def cap(self, side: int) -> int | None:
        seat = self.seats[side]
        cap = cap_for(seat.bank, seat.budget.pacing, self.game.decisions_left(self.state, side))
        return cap if seat.budget.cap is None else min(seat.budget.cap, cap or seat.budget.cap)

    def rule(self, side: int, answer: Answer) -> Ruling:
        """Charge and judge a side's answer."""
        seat, cap = self.seats[side], self.cap(side)
        text, finish = answer.text, answer.finish
        reported = answer.usage.output if answer.usage else None
        tokens, metering = meter(seat.budget.metering, reported, answer.reasoning + text)
        if cap is not None:
            if finish == "length" and not text and not reported and metering != "none":
                # Cut off with nothing to show and no count: it was all spent on thinking.
                tokens, metering = min(cap, answer.sent_cap or cap), "estimated"
            elif tokens > cap:
                text, tokens, finish = cut_to_cap(answer, cap, tokens)

        text = grammar.drop_thinking(text)
        action, legal = self.game.read(self.state, side, text, self.grammar)
        verdict: Verdict
        if cap is not None and tokens > cap:
            verdict = "overdrawn"
        elif action is not None:
            verdict = "ok" if legal else "illegal"
        else:
            verdict = "refused" if finish == "refusal" else "truncated" if finish == "length" else "unparsed"
        # Lines that were not paid for have no effect.
        effort, note = (None, None) if verdict == "overdrawn" else grammar.read_directives(text)
        self.pending[side] = ruling = Ruling(
            len(self.steps),
            side,
            answer,
            cap,
            self.reflex(side),
            tokens,
            metering,
            verdict,
            action if action is not None and verdict == "ok" else self.game.penalty,
            None if seat.bank is None else max(0, seat.bank - tokens),
            effort if seat.budget.pacing == "own" else None,
            note,
            action,
        )
        return ruling

    def advance(self) -> Step:
        """Apply the pending rulings and step the game."""
        moves: list[str | None] = []
        rulings = []
        for side, seat in enumerate(self.seats):
            ruling = self.pending.pop(side, None)
            if ruling is None:
                moves.append(None)
                continue
            moves.append(ruling.action)
            rulings.append(ruling)
            seat.bank, seat.note, seat.effort = ruling.bank, ruling.note, ruling.effort or seat.effort
        step = Step(self.state, tuple(moves), tuple(rulings))
        self.steps.append(step)
        self.state = self.game.step(self.state, step.moves)
        self.result = self.game.result(self.state)
        if self.stop == len(self.steps) - self.inherited:
            self.result = Result((), STOPPED)
        return step

    def hash(self) -> str:
        """A digest of the play: the game, the opening, every move and the state reached."""
        play = [self.game.name, self.opening, [step.moves for step in self.steps], self.state]
        return hashlib.sha256(json.dumps(play, separators=(",", ":")).encode()).hexdigest()


def cut_to_cap(answer: Answer, cap: int, tokens: int) -> tuple[str, int, Finish]:
    """An answer's text, charge and finish. Keeping to a higher cap that had to be sent is no fault."""
    if answer.sent_cap is None or not cap < tokens <= answer.sent_cap:
        return answer.text, tokens, answer.finish
    return _share(answer, cap, tokens), cap, "refusal" if answer.finish == "refusal" else "length"


def _share(answer: Answer, cap: int, generated: int) -> str:
    """The part of an answer's text that would have been written under the true cap. Thinking comes first."""
    hidden = answer.usage.reasoning if answer.usage else 0
    if 0 < hidden < generated:
        kept = len(answer.text) * (cap - hidden) // (generated - hidden)
    else:
        kept = (len(answer.reasoning) + len(answer.text)) * cap // generated - len(answer.reasoning)
    return answer.text[: max(0, kept)]
