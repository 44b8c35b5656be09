"""Token Bank arithmetic: what a reply may spend and what it is charged."""

from typing import Literal, NamedTuple, get_args

REFLEX_CAP = 8
MAX_BANK = 10**9
BYTES_A_TOKEN_AT_MOST = 16
"""A self-reported count is never taken to be less than this allows."""
MAX_COUNT = 2**53 - 1
"""Token counts are clamped to this, the largest integer that every JSON reader holds exactly."""
INSTINCT_CAP = 32
"""Room for an action and a `THINK` line. A model that cannot stop thinking is given more."""
SMALLEST_THOUGHT = 2 * REFLEX_CAP
"""A thought with a lower cap could not both think and answer, so it is not bought."""
THOUGHTS_IN_A_BANK = 6
"""Without calibration, a typical thought is taken to be the starting bank divided by this."""
DEFAULT_MAX_THOUGHT = 32_000

Effort = Literal["off", "low", "medium", "high"]
ChosenPacing = Literal["own", "even", "ask"]
Pacing = Literal[ChosenPacing, "always", "never"]
"""`always` and `never` are for calibration. They are `ask`, but the referee decides whether to think."""
TWO_PHASES: tuple[Pacing, ...] = ("ask", "always", "never")
Metering = Literal["provider", "estimated", "self-reported", "none"]


class Budget(NamedTuple):
    """A side's terms for one match. A bank of None switches the Token Bank off."""

    bank: int | None
    pacing: Pacing
    metering: Metering
    cap: int | None = None
    """The most for any one reply, with or without a bank."""
    effort: Effort | None = None
    """The effort to start with; or under `ask`, the most for a thought."""
    reflex_bot: str | None = None
    """The bot that plays for the side in Reflex Mode."""
    instinct_cap: int = INSTINCT_CAP
    calibrated_thought: int | None = None
    max_thought: int | None = None
    calibrated_instinct: int | None = None

    def is_dry(self, bank: int | None) -> bool:
        """Whether so many tokens mean Reflex Mode. With a bot to take over, so do too few for an instinct."""
        if (
            self.reflex_bot
            and self.calibrated_instinct
            and bank is not None
            and bank < self.calibrated_instinct
        ):
            return True
        return bank is not None and bank <= REFLEX_CAP

    @property
    def typical_thought(self) -> int:
        return self.calibrated_thought or (self.bank or 0) // THOUGHTS_IN_A_BANK


def in_reflex(bank: int | None) -> bool:
    return bank is not None and bank <= REFLEX_CAP


def cap_for(bank: int | None, pacing: Pacing, decisions_left: int) -> int | None:
    """The most that the next reply may generate, under a pacing with one reply a decision."""
    if bank is None:
        return None
    return max(REFLEX_CAP, bank // decisions_left if pacing == "even" else bank)


def thought_cap(budget: Budget, bank: int, asked: int) -> int:
    """The cap of the thought that a `THINK` line buys from what is left in the bank; 0 if it buys none."""
    cap = min(asked, bank, budget.max_thought or asked, budget.cap or asked)
    return cap if cap >= SMALLEST_THOUGHT else 0


def thought_effort(budget: Budget, cap: int) -> Effort:
    """The effort that is likely to fit a thought's cap, for an endpoint that has no finer control."""
    usual = budget.effort or "medium"
    if budget.pacing == "always":
        return usual
    if (typical := budget.calibrated_thought) is None:
        fitting: Effort = "low" if cap < 4000 else "medium" if cap < 16_000 else "high"
    else:
        # Calibration measured the usual effort.
        fitting = "low" if cap < typical else usual if cap < 4 * typical else "high"
    return min(fitting, budget.effort or "high", key=get_args(Effort).index)


def answer_reserve(cap: int, instinct_cap: int) -> int:
    """The part of a thought's cap to hold back for its answer: an instinct's worth, if that is little."""
    return max(min(INSTINCT_CAP, cap // 2), min(instinct_cap, cap // 4))


def meter(metering: Metering, reported: int | None, text: str) -> tuple[int, Metering]:
    """How many tokens a reply generated, and how that is known. `text` is all that it returned."""
    if metering == "none":
        return 0, "none"
    size = len(text.encode())
    # Servers that do not count often report zero, which beside any text is as good as missing.
    if reported is None or (reported == 0 and size and metering == "provider"):
        return max(1, -(-size // 4)), "estimated"
    if metering == "self-reported":
        return max(reported, -(-size // BYTES_A_TOKEN_AT_MOST)), "self-reported"
    return reported, metering
