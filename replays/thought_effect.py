"""What a bought thought did to a decision, in the words that the transcript and the viewer share."""

from typing import Literal, NamedTuple

from tokenbrawl.replays.grades import LIVE, Grade
from tokenbrawl.sim.ruling import Ruling

Kind = Literal["better", "worse", "changed", "kept", "failed"]


class ThoughtEffect(NamedTuple):
    kind: Kind
    label: str
    """In a word or two."""
    sentence: str


def effect_of_thought(ruling: Ruling, grade: Grade | None) -> ThoughtEffect | None:
    """None if the decision had no thought. With no grade, a change is neither better nor worse."""
    instinct, thought = ruling.instinct, ruling.thought
    if instinct is None or thought is None:
        return None
    if thought.verdict != "ok":
        return ThoughtEffect("failed", "wasted", f"it was {thought.verdict}, so the instinct was played")
    if thought.action == instinct.action:
        return ThoughtEffect("kept", "same", "it kept the instinct's action")
    gain = grade.gain if grade else None
    if gain is None:
        return ThoughtEffect("changed", "changed", "it changed the action")
    if abs(gain) < LIVE:
        return ThoughtEffect("changed", "as good", "it changed the action for one that is as good")
    kind: Kind = "better" if gain > 0 else "worse"
    return ThoughtEffect(
        kind, f"{kind} by {abs(gain):.2f}", f"it changed the action, {kind} by {abs(gain):.2f}"
    )


def choice_to_think(ruling: Ruling) -> str:
    """What the instinct decided about thinking."""
    if thought := ruling.thought:
        return f"bought a thought of up to {thought.cap:,}"
    return "asked for a thought too small to buy" if ruling.asked else "did not ask to think"
