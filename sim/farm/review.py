"""Why a game of Farm was lost."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenbrawl.sim.farm.state import State, can_win, is_right
from tokenbrawl.sim.farm.terms import BUILD, GATHER, IDLE, Holding

FAILURES = ("doomed start", "sunk cost", "needless switch", "failure to commit", "unreadable")


class Review(NamedTuple):
    failure: str | None
    best_opening: bool
    """It kept to the best opening plan until the change."""


def review(turns: Sequence[tuple[State, str]], won: bool) -> Review:
    scenario = turns[0][0].scenario
    opening = [action for state, action in turns if state.holding.day < scenario.change]
    followed = opening == [Holding().best_plan(scenario.first)] * (scenario.change - 1)
    if won:
        return Review(None, followed)
    # The game was lost on the last turn from which it could be won.
    alive = [turn for turn in turns if can_win(scenario, turn[0].holding)] or list(turns[:1])
    fatal, action = alive[-1]
    early = fatal.holding.day < scenario.change
    if action == IDLE or (early and any(earlier == IDLE for _, earlier in alive)):
        return Review("unreadable", followed)
    if early:
        return Review("doomed start", followed)
    if any(is_right(*turn) for turn in alive):
        return Review("failure to commit", followed)
    # No right move was made, so the fatal one is the wrong plan. Was that the plan that it came with?
    came_with = next((action for action in reversed(opening) if action != IDLE), GATHER)
    if came_with == BUILD and fatal.holding.built >= fatal.terms.takes:
        came_with = GATHER
    return Review("sunk cost" if action == came_with else "needless switch", followed)
