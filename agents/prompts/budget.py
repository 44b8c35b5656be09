"""The Token Bank in a prompt's words."""

from tokenbrawl.sim.bank import REFLEX_CAP, Budget
from tokenbrawl.sim.grammar import MAX_NOTE
from tokenbrawl.sim.match import Match


def rules(budget: Budget) -> str:
    if budget.bank is None:
        if budget.cap is None:
            return ""
        return f"Each reply is cut off after {budget.cap} tokens, hidden reasoning included."
    cap = (
        f"your bank divided by the decision points left (at least {REFLEX_CAP} tokens)"
        if budget.pacing == "even"
        else "what is left in the bank"
    ) + ("" if budget.cap is None else f", and at most {budget.cap} tokens")
    return (
        "## Token Bank\n"
        "You have one bank of tokens for the whole match. Every token you generate, hidden reasoning "
        f"included, is paid from it; reading is free. It never refills. "
        f"A reply is cut off at its cap: {cap}. "
        f"With {REFLEX_CAP} tokens or fewer left you are in Reflex Mode for the rest of the match: "
        f"{REFLEX_CAP} tokens a reply, enough for one word. Tokens left at the end are worth nothing. "
        "Time does not matter: the game waits for you."
    )


def extras(budget: Budget, conversation: bool) -> str:
    """The optional lines are for pacing, so they are offered only with a bank."""
    if budget.bank is None:
        return ""
    lead = "Above your action you may add, paid for like the rest:"
    lines = [
        lead if conversation else f"You see none of your earlier replies. {lead}",
        f"- a line `NOTE: text`, of up to {MAX_NOTE} characters. You see it in your next prompt only.",
    ]
    if budget.pacing == "own":
        lines.append(
            "- a line `EFFORT: off`, `EFFORT: low` or `EFFORT: high`. It sets how much hidden reasoning you "
            "do from your next decision on, where your provider allows."
        )
    return "\n".join(lines)


def status(match: Match, side: int) -> str:
    seat, lines = match.seats[side], []
    if seat.note:
        lines.append(f"Your note: {seat.note}")
    if seat.effort:
        lines.append(f"Your effort setting: {seat.effort}.")
    if seat.bank is not None:
        theirs = "".join(
            f" Opponent's bank: {other.bank}."
            for other in match.seats
            if other is not seat and other.bank is not None
        )
        lines.append(f"Your bank: {seat.bank} tokens. Cap for this reply: {match.cap(side)}.{theirs}")
    return "\n".join(lines)
