"""A match as a state machine with no I/O. The referee drives it, and reading a log drives it again."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import contains
from typing import Any, Literal, NamedTuple

from tokenbrawl.sim.answer import Answer
from tokenbrawl.sim.bank import (
    REFLEX_CAP,
    TWO_PHASES,
    Budget,
    Metering,
    answer_reserve,
    cap_for,
    in_reflex,
    meter,
    thought_cap,
    thought_effort,
)
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.game import Game, Moves, Opening, Result
from tokenbrawl.sim.grammar import GRAMMARS, LATEST_GRAMMAR
from tokenbrawl.sim.grammar.base import NO_DIRECTIVES
from tokenbrawl.sim.ruling import Phase, Ruling, Verdict, combine, cut_to_cap, words_of

FORFEIT = "forfeit"
OVERFLOW, STOPPED = "context", "stopped"
"""The reasons for ending with no scores: a conversation outgrew its model; only so much was to be played."""
_ENDINGS = {
    FORFEIT: "by forfeit",
    STOPPED: "Graded, and not played on",
    OVERFLOW: "No result: the conversation outgrew the model",
}


def ending_words(game: Game[Any] | None, reason: str) -> str:
    """The words for a result's reason, as `Game.endings` describes them. Empty if it has none."""
    return _ENDINGS.get(reason) or (game.endings.get(reason, "") if game else "")


class Step(NamedTuple):
    """A completed decision point: the state before it, and the rulings in side order."""

    state: Any
    moves: Moves
    rulings: tuple[Ruling, ...]


@dataclass(slots=True)
class SideState:
    """All that carries over for one side from a decision to the next."""

    budget: Budget
    bank: int | None
    effort: str | None
    instinct_cap: int
    note: str | None = None


class Match:
    """Call `rule` for a side in `waiting` until none is left, then `advance`, until there is a `result`.

    Under `ask`, a side that buys a thought stays in `waiting`. A ruling changes nothing that the other
    side can see until `advance`.
    """

    def __init__(
        self,
        game: Game[Any],
        opening: Opening,
        budgets: Sequence[Budget],
        grammar_version: int = LATEST_GRAMMAR,
    ) -> None:
        self.game = game
        self.opening = opening
        self.grammar_version, self.grammar = grammar_version, GRAMMARS[grammar_version]
        self.state = game.start(opening)
        self.sides = [
            SideState(budget, budget.bank, budget.effort, budget.instinct_cap) for budget in budgets
        ]
        self.steps: list[Step] = []
        self.pending: dict[int, Ruling] = {}
        """The sides that have decided at this decision point."""
        self.thinking: dict[int, tuple[Ruling, ...]] = {}
        """The sides that have bought a thought and not finished it, each with its replies so far."""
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
        return (
            len(self.steps) > self.inherited or bool(self.pending or self.thinking) or self.result is not None
        )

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
        own = self.sides[side]
        return own.budget.is_dry(own.bank) or in_reflex(own.budget.cap)

    def reflex_bot(self, side: int) -> str | None:
        """The bot that must answer for the side now, if any."""
        bot = self.sides[side].budget.reflex_bot
        return bot if bot and self.reflex(side) else None

    def phase(self, side: int) -> Phase | None:
        """Which call of its decision the side is on. None under a pacing with one call."""
        if self.sides[side].budget.pacing not in TWO_PHASES:
            return None
        replies = self.thinking.get(side, ())
        return "answer" if replies[1:] else "thought" if replies else "instinct"

    def unplayed(self, side: int) -> tuple[Ruling, ...]:
        """The side's replies at this decision point. They are paid for, though it is not complete."""
        return self.pending[side].calls if side in self.pending else self.thinking.get(side, ())

    def bank(self, side: int) -> int | None:
        """What the side has left for its next reply. Only the side itself may be told."""
        return self.thinking[side][-1].bank if side in self.thinking else self.sides[side].bank

    def cap(self, side: int) -> int | None:
        """The most that the side's next reply may generate."""
        own = self.sides[side]
        if side in self.thinking:
            return self._cap_after(self.thinking[side])
        cap = cap_for(own.bank, pacing := own.budget.pacing, self.game.decisions_left(self.state, side))
        if pacing in TWO_PHASES:
            cap = min(own.instinct_cap, cap or own.instinct_cap)
        return cap if own.budget.cap is None else min(own.budget.cap, cap or own.budget.cap)

    def effort(self, side: int) -> str | None:
        """The thinking control for the side's next reply. None leaves it to the provider."""
        phase = self.phase(side)
        if phase == "thought":
            return thought_effort(self.sides[side].budget, self.cap(side) or 0)
        return "off" if phase or self.reflex(side) else self.sides[side].effort

    def reserve(self, side: int) -> int:
        """The part of the next reply's cap that may be held back for its answer. Only a thought has one."""
        if self.phase(side) != "thought":
            return 0
        return answer_reserve(self.cap(side) or 0, self.sides[side].instinct_cap)

    def _cap_after(self, replies: Sequence[Ruling]) -> int:
        """The cap of the call that follows a decision's replies so far; 0 if none follows."""
        last = replies[-1]
        if last.phase == "instinct":
            return thought_cap(self.sides[last.side].budget, last.bank or 0, last.asked or 0)
        cut_off = last.phase == "thought" and last.verdict == "truncated" and words_of(last.answer)
        left = (last.cap or 0) - last.tokens
        return (
            left if cut_off and last.answer.limited_by in ("budget", "reserve") and left >= REFLEX_CAP else 0
        )

    def rule(self, side: int, answer: Answer) -> Ruling:
        """Charge and judge one reply of a side."""
        budget = self.sides[side].budget
        if budget.reflex_bot and (bot := self.reflex_bot(side)):
            self.pending[side] = ruling = self._judge(side, answer, "none", None)._replace(bot=bot)
            return ruling
        if budget.pacing not in TWO_PHASES:
            self.pending[side] = ruling = self._judge(side, answer, budget.metering, None)
            return ruling
        ruling = self._judge(side, answer, budget.metering, self.phase(side))
        replies = (*self.thinking.pop(side, ()), ruling)
        if self._cap_after(replies):
            self.thinking[side] = replies
        else:
            self.pending[side] = combine(replies)
        return ruling

    def _judge(self, side: int, answer: Answer, metering: Metering, phase: Phase | None) -> Ruling:
        own, cap, reflex = self.sides[side], self.cap(side), self.reflex(side)
        budget, bank = own.budget, self.bank(side) if phase else own.bank
        if metering == "none" and answer.text in self.game.legal(self.state, side):
            # The usual reply of a bot, which every grammar reads alike. It saves a tenth of a bot
            # match's time.
            index, word = len(self.steps), answer.text
            return Ruling(
                index, side, answer, cap, reflex, 0, "none", "ok", word, bank, None, None, word, phase
            )
        text, finish = answer.text, answer.finish
        reported = answer.usage.output if answer.usage else None
        tokens, metering = meter(metering, reported, answer.reasoning + text)
        if cap is not None:
            uncounted = reported is None or (reported == 0 and phase != "answer")
            if finish == "length" and not text and uncounted and metering != "none":
                # Cut off with nothing to show and no count: it was all spent on thinking.
                tokens, metering = min(cap, answer.sent_cap or cap), "estimated"
            elif tokens > cap:
                text, tokens, finish = cut_to_cap(answer, cap, tokens)

        action, legal, directives = self.grammar.read(
            text,
            answer.reasoning if finish == "stop" else "",
            finish == "length",
            partial(self.game.read, self.state, side, grammar=self.grammar),
        )
        verdict: Verdict
        if cap is not None and tokens > cap:
            # Lines that were not paid for have no effect.
            verdict, directives = "overdrawn", NO_DIRECTIVES
        elif action is not None:
            verdict = "ok" if legal else "illegal"
        else:
            verdict = "refused" if finish == "refusal" else "truncated" if finish == "length" else "unparsed"
        return Ruling(
            len(self.steps),
            side,
            answer,
            cap,
            reflex,
            tokens,
            metering,
            verdict,
            action if action is not None and verdict == "ok" else self.game.penalty,
            None if bank is None else max(0, bank - tokens),
            directives.effort if budget.pacing == "own" else None,
            directives.note,
            action,
            phase,
            _tokens_asked(budget, directives.think) if phase == "instinct" and not reflex else None,
        )

    def only_thought(self, instinct: Ruling) -> bool:
        """Whether an instinct was cut off before it had written anything but thinking."""
        if instinct.verdict != "truncated":
            return False
        return not self.grammar.drop_thinking(instinct.answer.text, cut_off=True).strip()

    def advance(self) -> Step:
        """Apply the pending rulings and step the game."""
        moves: list[str | None] = []
        rulings = []
        for side, own in enumerate(self.sides):
            ruling = self.pending.pop(side, None)
            if ruling is None:
                moves.append(None)
                continue
            moves.append(ruling.action)
            rulings.append(ruling)
            own.bank, own.note, own.effort = ruling.bank, ruling.note, ruling.effort or own.effort
            if ruling.replies and self.only_thought(ruling.replies[0]):
                # It cannot stop thinking, so under this cap it would never act.
                own.instinct_cap = max(2 * own.instinct_cap, own.budget.typical_thought)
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


def _tokens_asked(budget: Budget, think: int | Literal["yes"] | None) -> int | None:
    """A thought of no stated size may be twice the typical one, so that most end by themselves."""
    if budget.pacing != "ask":
        return budget.max_thought if budget.pacing == "always" else None
    return 2 * budget.typical_thought if think == "yes" else think or None
