"""Where a conversation outgrew its model.

Some servers drop old turns and say nothing. That shows as a count of prompt tokens that stops growing.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tokenbrawl.sim.answer import SMALLEST_CONTEXT
from tokenbrawl.sim.match import OVERFLOW, Match

_PLATEAU = 3
"""So many small dips end a match. Fewer may be noise, which later growth would show."""


class _Dip(NamedTuple):
    decision: int
    steep: bool


def _dips(match: Match, side: int) -> Iterator[_Dip]:
    # A decision's later calls have other prompts, so only first calls can be compared.
    own = (r.instinct or r for step in match.steps for r in step.rulings if r.side == side)
    counts = [(r.decision, r.answer.usage.input) for r in own if r.answer.usage and r.answer.usage.input]
    most = max((count for _, count in counts), default=0)
    for (_, before), (decision, now) in pairwise(counts):
        if now <= before < SMALLEST_CONTEXT:
            return  # This server leaves cached tokens out, so its counts say nothing.
        # A router's providers count a little differently, so a small dip must be near the ceiling.
        if (steep := now < 0.9 * before) or (now <= before and before >= 0.8 * most):
            yield _Dip(decision, steep)


def dropping_turns(match: Match, side: int) -> bool:
    """Whether it is plain enough that the side's next reply is not worth paying for."""
    dips = list(_dips(match, side))
    return len(dips) >= _PLATEAU or any(dip.steep for dip in dips)


def context_overflow_at(match: Match) -> int | None:
    """The decision from which nothing is scored."""
    found = [len(match.steps)] if match.result and match.result.reason == OVERFLOW else []
    for side in range(match.game.sides if match.conversation else 0):
        found += [dip.decision for dip in _dips(match, side)]
    return min(found, default=None)
