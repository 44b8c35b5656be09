"""Describes whether the agents in a result had banks that were equal in tokens, or equal in thoughts."""

from collections.abc import Sequence
from typing import Any

from tokenbrawl.replays.records import METERING, Side


def contest_of(sides: Sequence[Side]) -> dict[str, Any] | None:
    """Return how the sides' banks compare, as the `contest` field of the JSON results.

    It has a `kind` (`thoughts`, `tokens` or `mixed`) and a `description` for readers. Bots and people are
    ignored. Return None if no other side has a bank.
    """
    metered = [side for side in sides if METERING[side["kind"]] != "none"]
    sizes = {
        ("thoughts", side["thoughts"]) if "thoughts" in side else ("tokens", side["bank"]) for side in metered
    }
    if sizes <= {("tokens", None)}:
        return None
    if len(sizes) > 1:
        return {"kind": "mixed", "description": "The banks are not equal, either in tokens or in thoughts."}
    ((kind, size),) = sizes
    if kind == "thoughts":
        description = (
            f"Each bank holds the agent's own instincts and {size:,} of its typical thoughts, "
            "so this compares pacing, and not how briefly an agent thinks."
        )
    else:
        description = (
            f"Each bank holds {size:,} tokens, so this compares pacing and how briefly an agent thinks."
        )
    return {"kind": kind, "description": description}
