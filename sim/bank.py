"""Token Bank arithmetic: what a reply may spend and what it is charged."""

from typing import Literal, NamedTuple

REFLEX_CAP = 8
MAX_BANK = 10**9
BYTES_A_TOKEN_AT_MOST = 16
"""A self-reported count is never taken to be less than this allows."""
MAX_COUNT = 2**53 - 1
"""Token counts are clamped to this, the largest integer that every JSON reader holds exactly."""

Pacing = Literal["own", "even"]
Metering = Literal["provider", "estimated", "self-reported", "none"]


class Budget(NamedTuple):
    """A side's terms for one match. A bank of None switches the Token Bank off."""

    bank: int | None
    pacing: Pacing
    metering: Metering
    cap: int | None = None
    """The most for any one reply, with or without a bank."""


def in_reflex(bank: int | None) -> bool:
    return bank is not None and bank <= REFLEX_CAP


def cap_for(bank: int | None, pacing: Pacing, decisions_left: int) -> int | None:
    """The most that the next reply may generate."""
    if bank is None:
        return None
    return max(REFLEX_CAP, bank // decisions_left if pacing == "even" else bank)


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
