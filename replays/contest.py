"""Which contest a result comes from: banks that are equal in tokens, or equal in thoughts."""

from collections.abc import Sequence
from typing import Any

from tokenbrawl.replays.records import METERING, Side


def contest_of(sides: Sequence[Side]) -> dict[str, Any] | None:
    """The contest's `kind` (`thoughts`, `tokens` or `mixed`) and its `description`. None with no bank."""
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
            "so this compares pacing and not thrift."
        )
    else:
        description = f"Each bank holds {size:,} tokens, so this compares thrift as well as pacing."
    return {"kind": kind, "description": description}
