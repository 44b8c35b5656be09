"""Counts of how an agent used its bank, and warnings for results that say little about its pacing.

Each check in `_WITH_A_BANK` returns None, or the text of a warning that is to follow the agent's name.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

from tokenbrawl.replays.records import METERING, Header, Side
from tokenbrawl.sim.bank import INSTINCT_CAP, REFLEX_CAP
from tokenbrawl.sim.match import Match
from tokenbrawl.sim.ruling import Ruling

_NEARLY_ALWAYS = 0.9
_BY_VERDICT = {
    "truncated": ("were cut off before an answer", ""),
    "unparsed": (
        "gave no answer that could be read",
        "Read them with `tokenbrawl show`, and adapt the `prompt`.",
    ),
    "illegal": (
        "named an action that was not legal",
        "Read them with `tokenbrawl show`, and adapt the `prompt`.",
    ),
    "refused": ("were refusals", "Read them with `tokenbrawl show`, and reword the `prompt`."),
    "overdrawn": (
        "ran over their cap",
        "Make it keep to the cap; for a model, `tokenbrawl probe` checks that.",
    ),
}
"""For each verdict of a failed reply: how a warning describes it, and the fix if that is always the same."""


class BankUse(NamedTuple):
    """Counts over one side's decisions, in one match or summed over many.

    The fields from `truncated` to `overdrawn` count the decisions that got the verdict of that name.
    """

    decisions: int = 0
    reflex: int = 0
    """Decisions made in Reflex Mode."""
    by_bot: int = 0
    """Decisions in Reflex Mode that a bot made for the side."""
    truncated: int = 0
    unparsed: int = 0
    illegal: int = 0
    refused: int = 0
    overdrawn: int = 0
    failed_in_reflex: int = 0
    cut_off: int = 0
    """Decisions before Reflex Mode whose reply was cut off by its cap."""
    reasoned: int = 0
    """Decisions with any sign of thinking: reasoning, or more tokens than a bare answer takes."""
    asked: int = 0
    """Decisions at which the instinct asked for a thought, whether or not the bank could pay for it."""
    thoughts: int = 0
    thoughts_cut_off: int = 0
    tokens: int = 0
    spare_matches: int = 0
    """Matches in which the bank was far larger than the side needed.

    At the rate that it spent, even the longest possible game would have used at most half the bank.
    """
    matches: int = 0
    without_thoughts: int = 0
    """Matches that a remote entrant played under `own` pacing, because its client could not buy thoughts."""

    @classmethod
    def total(cls, uses: Iterable[Self | None]) -> Self:
        """Add up several counts field by field, skipping any that is None."""
        return cls(*map(sum, zip(*filter(None, uses), strict=True)))

    @property
    def mostly_cut_off(self) -> bool:
        """Whether most of the side's replies before Reflex Mode were cut off by their cap."""
        return 2 * self.cut_off > self.decisions - self.reflex


def bank_use(match: Match, side: int, info: Side) -> BankUse | None:
    """Count how one side used its bank in a match. Return None for a bot or a person, who spend no tokens."""
    if METERING[info["kind"]] == "none":
        return None
    rulings = [ruling for step in match.steps for ruling in step.rulings if ruling.side == side]
    counts = Counter(matches=1, decisions=len(rulings), without_thoughts=int("offered" in info))
    for ruling in rulings:
        counts["tokens"] += ruling.tokens
        if ruling.verdict != "ok":
            counts[ruling.verdict] += 1
        if ruling.reflex:
            counts.update(reflex=1, by_bot=bool(ruling.bot), failed_in_reflex=ruling.verdict != "ok")
            continue
        counts["cut_off"] += ruling.answer.finish == "length" or ruling.verdict == "truncated"
        counts["asked"] += bool(ruling.asked)
        if thought := ruling.thought:
            counts.update(
                thoughts=1, thoughts_cut_off=thought.verdict == "truncated", reasoned=_reasoned(thought)
            )
        elif not ruling.replies:
            counts["reasoned"] += _reasoned(ruling)
    longest = max(len(rulings), match.game.decisions_left(match.game.start(match.opening), side))
    if info["bank"] and not counts["reflex"]:
        counts["spare_matches"] = 2 * counts["tokens"] * longest <= info["bank"] * len(rulings)
    return BankUse(**{name: int(count) for name, count in counts.items()})


def _reasoned(reply: Ruling) -> bool:
    """Return whether a reply shows any reasoning, or has more tokens than a bare answer takes."""
    usage = reply.answer.usage
    return bool(reply.tokens > INSTINCT_CAP or reply.answer.reasoning.strip() or (usage and usage.reasoning))


def match_warnings(header: Header, match: Match) -> list[str]:
    """Return the warnings about every side of one match. Calibration matches get none."""
    return [
        warning
        for side, info in enumerate(header["agents"])
        if info["pacing"] not in ("always", "never") and (use := bank_use(match, side, info))
        for warning in warnings_for(info, use)
    ]


def warnings_for(side: Side, use: BankUse) -> list[str]:
    """Return warnings that explain why an agent's results say little about its pacing.

    Each warning names the agent, the cause and the fix.
    """
    if not use.decisions:
        return []
    checks = [_no_action] if side["bank"] is None else _WITH_A_BANK
    return [f"{side['name']}{warning}" for check in checks if (warning := check(side, use))]


def _fix_for_cut_off(side: Side) -> str:
    """Return the advice for an agent whose replies or thoughts are being cut off."""
    if side["bank"] is None:
        return "Raise its cap."
    if "thoughts" in side:
        return "Raise `max_thought`, or lower `effort`."
    if side["kind"] == "remote":
        return "Give it a larger `bank`."
    return "Set `thoughts`, which sizes the bank and the caps to the model."


def _mostly_reflex(side: Side, use: BankUse) -> str | None:
    """Warn if the agent made most of its decisions in Reflex Mode, unless its own cap was that low anyway."""
    if 2 * use.reflex <= use.decisions or side.get("cap", REFLEX_CAP + 1) <= REFLEX_CAP:
        return None
    player = f", where {side['reflex']} played for it" if use.by_bot else ""
    if "thoughts" in side:
        fix = "Raise `thoughts`."
    elif side["kind"] == "remote":
        fix = (
            "Give it a larger `bank`, with `pacing` set to `ask`. "
            "`thoughts` cannot size a remote entrant's bank."
        )
    else:
        fix = "Set `thoughts`, as with --thoughts 6, to size the bank to the model."
    return (
        f" made {use.reflex:,} of its {use.decisions:,} decisions in Reflex Mode{player}, "
        f"so its result says little about its thinking. {fix}"
    )


def _no_action(side: Side, use: BankUse) -> str | None:
    """Warn if most of the agent's replies failed, and name the commonest cause."""
    failures = {verdict: getattr(use, verdict) for verdict in _BY_VERDICT}
    failed, own = sum(failures.values()), use.decisions - use.by_bot
    if 2 * failed <= own:
        return None
    cause, fix = _BY_VERDICT[max(failures, key=failures.__getitem__)]
    fix = fix or _fix_for_cut_off(side)
    if side["bank"] is not None and 2 * use.failed_in_reflex > failed:
        cause = f"gave no answer within Reflex Mode's {REFLEX_CAP} tokens"
        fix = "Set `reflex`, as with --reflex bot:random, to let a bot play those moves."
    return f" played no action in {failed:,} of its {own:,} replies: most {cause}. {fix}"


def _bank_never_mattered(side: Side, use: BankUse) -> str | None:
    """Warn if the bank was far larger than the agent needed in every match."""
    if use.spare_matches < use.matches or (use.mostly_cut_off and side["pacing"] == "even"):
        return None
    if "thoughts" in side:
        fix = "Lower `thoughts`."
    else:
        fix = "Set `thoughts`, which sizes the bank to the model, or a smaller `bank`."
    return (
        f"'s bank never mattered: it spent {use.tokens / use.matches:,.0f} of "
        f"{side['bank']:,} tokens a match, "
        f"so it never had to choose where to spend them. {fix}"
    )


def _never_thought(side: Side, use: BankUse) -> str | None:
    """Warn if none of the agent's replies showed any reasoning."""
    if use.reasoned or use.reflex == use.decisions or use.mostly_cut_off:
        return None
    if use.thoughts:
        cause = f"none of the {use.thoughts:,} thoughts that it bought held any reasoning"
        fix = "Check that the model can reason, and that its `efforts` switch that on."
    elif side["pacing"] == "ask" and use.without_thoughts < use.matches:
        cause = "no instinct bought a thought"
        fix = (
            "That may be its choice. If it does not follow the THINK line, adapt `[ask: "
            "instinct]` in the `prompt`."
        )
    else:
        cause = "every reply was a bare answer"
        fix = "If it can reason, set `thoughts`, which offers it thoughts to buy, or a higher `effort`."
    return f" never thought: {cause}, so there is no pacing to measure. {fix}"


def _always_asked(side: Side, use: BankUse) -> str | None:
    """Warn if the agent asked for a thought at nearly every decision until its bank was empty."""
    with_a_bank = use.decisions - use.reflex
    if not (use.reflex and use.thoughts and use.asked >= _NEARLY_ALWAYS * with_a_bank):
        return None
    return (
        f" asked for a thought {'every' if use.asked == with_a_bank else 'nearly every'} time "
        f"until its bank was empty ({use.asked:,} of {with_a_bank:,} decisions), "
        "so it never chose when to think. "
        "Report that as the finding, or try a `prompt` whose `[ask: instinct]` says more about saving."
    )


def _thoughts_cut_off(side: Side, use: BankUse) -> str | None:
    """Warn if most of the agent's thoughts were cut off before they gave an answer."""
    if 2 * use.thoughts_cut_off <= use.thoughts:
        return None
    return (
        f" had {use.thoughts_cut_off:,} of its {use.thoughts:,} thoughts cut off before an answer, "
        f"so those tokens bought nothing. {_fix_for_cut_off(side)}"
    )


def _control_cut_off(side: Side, use: BankUse) -> str | None:
    """Warn if even pacing cut off most of the agent's replies, which makes it an unfair baseline."""
    if side["pacing"] != "even" or not use.mostly_cut_off:
        return None
    return (
        f" is not a fair control: even pacing cut off {use.cut_off:,} of its "
        f"{use.decisions - use.reflex:,} replies, "
        "so the report's bank and pacing figures leave it out. "
        "Raise its `bank` until an even share holds a whole reply, or compare with `thoughts`."
    )


def _old_client(side: Side, use: BankUse) -> str | None:
    """Warn if a remote entrant played without thoughts because its client does not support `ask` pacing."""
    if not use.without_thoughts:
        return None
    return (
        f" could not buy thoughts in {use.without_thoughts:,} of its {use.matches:,} matches, "
        "and played those with one reply for each decision, since its client did not offer `ask` in its "
        "hello message. Update that client."
    )


_WITH_A_BANK = [
    _mostly_reflex,
    _no_action,
    _bank_never_mattered,
    _never_thought,
    _always_asked,
    _thoughts_cut_off,
    _control_cut_off,
    _old_client,
]
