"""Grading a log against the game's solution. docs/grades.md defines every figure."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import sqrt
from typing import Any, Literal, NamedTuple

from tokenbrawl.replays.context_overflow import context_overflow_at
from tokenbrawl.sim.match import Match
from tokenbrawl.sim.ruling import Ruling
from tokenbrawl.sim.solving import Assessment

LIVE = 0.01
"""A decision counts toward accuracy if its worst action has this much regret."""
Label = Literal["best", "inaccuracy", "mistake", "blunder"]
LABELS: tuple[Label, ...] = ("best", "inaccuracy", "mistake", "blunder")
_MISTAKE, _BLUNDER = 0.05, 0.15


class Grade(NamedTuple):
    ruling: Ruling
    assessment: Assessment
    regret: float
    worst: float
    stakes: float

    @property
    def live(self) -> bool:
        return self.worst >= LIVE

    @property
    def accuracy(self) -> float:
        """For a live decision: 1 for the best action, and 0 for the worst."""
        return 1 - self.regret / self.worst

    @property
    def random_accuracy(self) -> float:
        return 1 - self.stakes / self.worst

    @property
    def label(self) -> Label:
        regret = self.regret
        return LABELS[(regret >= LIVE) + (regret >= _MISTAKE) + (regret >= _BLUNDER)]

    @property
    def mix(self) -> dict[str, float]:
        """The actions that the optimal mix plays, the likeliest first."""
        shares = sorted(zip(self.assessment.legal, self.assessment.mix, strict=True), key=lambda p: -p[1])
        return {action: share for action, share in shares if share}

    def regret_of(self, reply: Ruling) -> float:
        """What the instinct's or the thought's own action gives away, whether or not it was played."""
        return self.assessment.regret(reply.action)

    @property
    def gain(self) -> float | None:
        """The regret that a thought saved over the instinct; below 0 if it did harm. None with no thought."""
        instinct = self.ruling.instinct
        return self.regret_of(instinct) - self.regret if instinct and self.ruling.thought else None

    def as_data(self) -> dict[str, Any]:
        value, legal, regrets, mix, _, outcomes = self.assessment
        return ({"outcomes": dict(zip(legal, outcomes, strict=True))} if outcomes else {}) | {
            "value": value,
            "regret": self.regret,
            "stakes": self.stakes,
            "live": self.live,
            "label": self.label,
            "mix": dict(zip(legal, mix, strict=True)),
            "regrets": dict(zip(legal, regrets, strict=True)),
        }


def grade(match: Match, first: int = 0) -> list[Grade]:
    """A grade for each reply at a completed decision point, from `first` on. Raises TooLarge.

    They stop where a conversation outgrew its model. Moves that a bot made for a side have none.
    """
    steps = match.steps[first : context_overflow_at(match)]
    rulings = [ruling for step in steps for ruling in step.rulings if not ruling.bot]
    decisions = [(match.steps[ruling.decision].state, ruling.side) for ruling in rulings]
    return [
        # A failed reply can lose more than any legal action does.
        Grade(ruling, found, regret := found.regret(ruling.action), max(regret, *found.regrets), found.stakes)
        for ruling, found in zip(rulings, match.game.solver().assess(decisions), strict=True)
    ]


def by_decision(grades: Sequence[Grade]) -> dict[tuple[int, int], Grade]:
    """By decision point and side."""
    return {(found.ruling.decision, found.ruling.side): found for found in grades}


def add_grades(decisions: Sequence[dict[str, Any]], grades: Sequence[Grade]) -> None:
    """Put each grade's figures into its entry of a summary's `decisions`."""
    graded = by_decision(grades)
    for decision in decisions:
        if found := graded.get((decision["index"], decision["side"])):
            decision |= found.as_data()
            for name, reply in (("instinct", found.ruling.instinct), ("thought", found.ruling.thought)):
                if reply:
                    decision[name]["regret"] = found.regret_of(reply)


def accuracy(grades: Sequence[Grade]) -> dict[str, Any]:
    """Accuracy over the live decisions, beside what two mindless players would have scored on them."""
    live = [grade for grade in grades if grade.live]
    if not live:
        return {"live": 0, "accuracy": None, "random": None, "constant": None, "constant_action": None}
    own = blind = 0.0
    constants: dict[str, float] = {}
    for found in live:
        own += found.accuracy
        blind += found.random_accuracy
        (_, legal, regrets, *_), worst = found.assessment, found.worst
        for action, lost in zip(legal, regrets, strict=True):
            constants[action] = constants.get(action, 0.0) + 1 - lost / worst
    best = max(constants, key=constants.__getitem__)
    # Where actions are positions, none can be played throughout.
    usable = set.intersection(*(set(found.assessment.legal) for found in live))
    return {
        "live": len(live),
        "accuracy": own / len(live),
        "random": blind / len(live),
        "constant": constants[best] / len(live) if usable else None,
        "constant_action": best if usable else None,
    }


def pacing(grades: Sequence[Grade]) -> float | None:
    """Spearman's correlation of tokens with stakes before Reflex Mode; None where it has no meaning."""
    paid = [grade for grade in grades if not grade.ruling.reflex and grade.ruling.metering != "none"]
    if len(paid) < 3:
        return None
    # Rounded, so that noise in the last digits does not order equal stakes.
    x, y = _ranks([grade.ruling.tokens for grade in paid]), _ranks([round(grade.stakes, 6) for grade in paid])
    spread = sqrt(sum(a * a for a in x) * sum(b * b for b in y))
    return sum(a * b for a, b in zip(x, y, strict=True)) / spread if spread else None


def _ranks(numbers: Sequence[float]) -> list[float]:
    """Ranks about a mean of 0; ties share theirs. scipy.stats is too slow to import for `show`."""
    ordered = sorted(numbers)
    return [(bisect_left(ordered, n) + bisect_right(ordered, n) - len(ordered)) / 2 for n in numbers]


def report_card(grades: Sequence[Grade]) -> dict[str, Any]:
    """The figures for one side's grades."""
    overall = accuracy(grades)
    reflex = [grade for grade in grades if grade.ruling.reflex]
    labels = [grade.label for grade in grades]
    return {
        "accuracy": overall["accuracy"],
        "given_away": sum(grade.regret for grade in grades),
        "pacing_correlation": pacing(grades),
        "labels": {label: labels.count(label) for label in LABELS},
        "graded": {
            "all": overall,
            "thinking": accuracy([g for g in grades if not g.ruling.reflex]) if reflex else dict(overall),
            "reflex": accuracy(reflex),
        },
    }


def report_cards(grades: Sequence[Grade], sides: int) -> list[dict[str, Any]]:
    return [report_card([grade for grade in grades if grade.ruling.side == side]) for side in range(sides)]
