"""What the rules made of a reply, and of a decision that took several."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tokenbrawl.sim.answer import Answer, Finish
from tokenbrawl.sim.bank import Metering

Verdict = Literal["overdrawn", "ok", "illegal", "refused", "truncated", "unparsed"]
Phase = Literal["instinct", "thought", "answer"]
"""Under `ask`, which call of a decision it is. `answer` finishes a thought that was cut off."""


class Ruling(NamedTuple):
    """An answer and what the rules made of it. `bank` is after the debit of `tokens`.

    Under `ask` each reply has a ruling, and the decision has one more, which `combine` makes.
    """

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
    phase: Phase | None = None
    asked: int | None = None
    """For an instinct: the tokens that its `THINK` line asked for, whether or not the bank had them."""
    replies: tuple["Ruling", ...] = ()
    """For a decision under `ask`: each reply, in order."""
    bot: str | None = None
    """The bot that made this move for a side in Reflex Mode."""

    @property
    def calls(self) -> tuple["Ruling", ...]:
        """Each reply that the side's own agent gave for this decision."""
        return self.replies or (() if self.bot else (self,))

    @property
    def instinct(self) -> "Ruling | None":
        return self.replies[0] if self.replies else None

    @property
    def thought(self) -> "Ruling | None":
        """The thought as one reply, even if its answer came in a call of its own."""
        if len(self.replies) < 3:
            return self.replies[1] if self.replies[1:] else None
        _, unfinished, last = self.replies
        answer = last.answer._replace(reasoning=words_of(unfinished.answer), limited_by="reserve")
        return last._replace(answer=answer, cap=unfinished.cap, tokens=unfinished.tokens + last.tokens)


def combine(replies: Sequence[Ruling]) -> Ruling:
    """A decision's ruling under `ask`: that of the reply that is played, with the tokens of them all."""
    instinct, last = replies[0], replies[-1]
    whole = instinct._replace(replies=tuple(replies))
    played = thought if (thought := whole.thought) and thought.verdict == "ok" else instinct
    estimated = any(reply.metering == "estimated" for reply in replies)
    return played._replace(
        tokens=sum(reply.tokens for reply in replies),
        metering="estimated" if estimated else played.metering,
        bank=last.bank,
        note=next((reply.note for reply in reversed(replies) if reply.note is not None), None),
        asked=instinct.asked,
        replies=whole.replies,
    )


def words_of(answer: Answer) -> str:
    """Everything that can be read of a reply, its reasoning first."""
    return "\n\n".join(filter(None, (answer.reasoning.strip(), answer.text.strip())))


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
