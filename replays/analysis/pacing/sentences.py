"""The pacing score in plain words. A sentence claims a direction only if the interval rules out 0."""

from collections.abc import Mapping
from typing import Any

from tokenbrawl.replays.analysis.bank_use import BankUse
from tokenbrawl.replays.analysis.pacing.score import PacingScore
from tokenbrawl.replays.analysis.pacing.timing import HARDLY_ERRS
from tokenbrawl.replays.analysis.pacing.totals import RULES
from tokenbrawl.replays.log.audit import why_not_audited
from tokenbrawl.replays.log.records import Side
from tokenbrawl.sim.core.bank import CONTROLS

SCALES = (
    "Timing is 0 for as many thoughts at random moments, and about 1 if they mend every error of the agent's "
    "own instinct. A simple rule can score above 0 too, so that alone does not show that an agent knows its "
    "own weaknesses. Gain is what a bought thought added to the chance of winning against a perfect "
    "opponent. Headroom adds that up over every decision of a match, bought or not, so it can be above 1."
)
RULES_NOTE = (
    "The timing that a simple rule would have had with this agent's own thoughts, in the same positions, and "
    "the agent's lead over it. A rule gets as many thoughts in a match as the bank was sized for, or as the "
    "agent bought if that is more. The highest stakes are picked by the solver, with hindsight."
)
AIM_NOTE = (
    "Aim describes where the tokens went: 1 for the highest stakes, and 0 for chance or the clock. It does "
    "not show whether an agent knows when to think."
)
_FORMS = {
    **dict.fromkeys(("gain", "gain_per_1000_tokens"), "z.3f"),
    **dict.fromkeys(("instinct_accuracy", "thought_share", "headroom_won"), "z.0%"),
}
HEADINGS = {
    "timing": "timing",
    "headroom": "headroom",
    "instinct_accuracy": "instinct accuracy",
    "gain": "gain per thought",
}
"""The four main figures, each with its heading in a table."""
RULE_HEADINGS = {f"{key}_timing": name for key, name in RULES.items()}
LEAD_HEADINGS = {f"lead_over_{key}": f"lead over {name}" for key, name in RULES.items()}
Row = Mapping[str, Any]


def figure_and_interval(row: Row, name: str) -> tuple[str, str]:
    """Return a figure, or "-" if it is unknown, and its interval, such as "0.71 to 0.90", or "".

    `row` has the fields `NAME`, `NAME_low` and `NAME_high`.
    """
    value, low, high = (row[name + end] for end in ("", "_low", "_high"))
    form = _FORMS.get(name, "z.2f")
    if value is None:
        return "nothing to gain" if name == "timing" and row["nothing_to_gain"] else "-", ""
    return f"{value:{form}}", "" if low is None else f"{low:{form}} to {high:{form}}"


def with_interval(row: Row, name: str) -> str:
    """Return a figure with its interval, such as "0.82 (0.71 to 0.90)"."""
    figure, interval = figure_and_interval(row, name)
    return figure if row[name] is None else f"{figure} ({interval or 'no interval'})"


def labelled(row: Row) -> str:
    """Return an entrant's name, marked if it is a script."""
    mark = {"stand-in": " (a scripted stand-in)", "bot": " (a scripted bot)"}.get(row["kind"], "")
    return f"{row['name']}{mark}"


def pacing_fields(side: Side, score: PacingScore, use: BankUse) -> dict[str, Any]:
    """Return an entrant's pacing figures as JSON fields, with the `finding` that puts them into words."""
    fields = score.as_data() | {
        "pacing": side["pacing"],
        "self_reported": bool(use.self_reported),
        "thoughts_cut_off": use.thoughts_cut_off,
    }
    return fields | {"finding": _finding(side, fields, score.matches) if score.matches else None}


def thinking_harms(row: Row) -> bool:
    """Return whether an entrant's headroom is clearly below 0. Worse thoughts then raise its timing."""
    return bool((row["headroom_high"] or 0) < 0)


def audit_warnings(name: str, row: Row) -> list[str]:
    """Return the warnings that a reader needs before quoting an entrant's timing, given its JSON."""
    audited, matches, thoughts = row["matches_audited"], row["matches_in_aim"], row["thoughts_in_gain"]
    warnings = []
    if 0 < audited < matches:
        warnings.append(
            f"Only {audited:,} of the {matches:,} matches of {name} are audited, and its timing covers those "
            "alone. To finish, run `tokenbrawl audit` on its folder."
        )
    if thinking_harms(row) and row["timing"] is not None:
        warnings.append(
            f"Thinking harms {name} on the whole, and the more it does, the more its timing credits it for "
            "the thoughts that it did not buy. So its timing is not ranked or drawn."
        )
    if 10 * (failed := row["thoughts_after_failed_instincts"]) > thoughts:
        warnings.append(
            f"{name} named no legal action in {failed:,} of its {thoughts:,} fresh instincts, so some of "
            "what its thoughts gained is for keeping to the reply's form."
        )
    if 10 * (longer := row["thoughts_over_audit_cap"]) > thoughts:
        warnings.append(
            f"{longer:,} of the {thoughts:,} thoughts that {name} bought were longer than an audit allows, "
            "so its timing may credit it for their length, and not only for their moments."
        )
    if row["audited_after_edit"]:
        warnings.append(f"The file of {name} was edited before its audit, so its timing mixes two agents.")
    return warnings


def _finding(side: Side, row: Row, matches: int) -> str:
    """Return one sentence on what an entrant's audit shows."""
    who, audited = labelled(side), row["matches_audited"]
    if reason := why_not_audited(side):
        return f"{who} has no timing, since it {reason}."
    if not audited:
        return f"{who} has no timing until it is audited: run `tokenbrawl audit FOLDER` on the run's folder."
    if side["pacing"] in CONTROLS:
        who += f", under the control {side['pacing']},"
    some = "" if audited == matches else f" of its {matches:,}"
    return f"In {audited:,}{some} {'match' if matches == 1 else 'matches'}, {who} {_result(row)}."


def _result(row: Row) -> str:
    """Return what an audited entrant did, in words that follow its name."""
    if row["nothing_to_gain"]:
        return f"had nothing to gain from thinking, as its instincts gave away under {HARDLY_ERRS} a match"
    share = row["thought_share"]
    often = "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"
    thought = {0: "never thought", 1: "thought at every decision"}.get(
        share, f"thought at {often} of its decisions"
    )
    if row["headroom_low"] is None or (0 < share < 1 and row["timing_low"] is None):
        return f"{thought}, and there is too little here to say whether it chose well"
    if share == 1:
        return f"{thought}, so it made no choice of moments (headroom {_in_sentence(row, 'headroom')})"
    if share == 0 or thinking_harms(row):
        return f"{thought}, and {_whether_thinking_helps(row)}"
    timing = f"(timing {_in_sentence(row, 'timing')})"
    clear = "better" if row["timing_low"] > 0 else "worse" if row["timing_high"] < 0 else ""
    if row["headroom_won"] is None:
        moments = f"were {clear} than random ones" if clear else "cannot be told from random ones"
        return f"{thought}, at moments that {moments} {timing}, and {_whether_thinking_helps(row)}"
    against_chance = f"is {clear} than chance" if clear else "cannot be told from chance"
    won, interval = figure_and_interval(row, "headroom_won")
    return (
        f"{thought}, and those thoughts won {won} ({interval or 'no interval'}) of what thinking at every "
        f"decision would have won it, which {against_chance} {timing}"
    )


def _whether_thinking_helps(row: Row) -> str:
    headroom = f"(headroom {_in_sentence(row, 'headroom')})"
    if row["headroom_low"] > 0:
        return f"thinking at every decision would have helped it {headroom}"
    if row["headroom_high"] < 0:
        return f"thinking at every decision would have harmed it {headroom}"
    return f"it is not clear whether thinking at every decision would have helped it {headroom}"


def _in_sentence(row: Row, name: str) -> str:
    return "{}, 95% interval {}".format(*figure_and_interval(row, name))
