"""Short rules of play, for any ruleset. Each picks side 0's action in a state.

They are the rule bots, and the yardstick for whether a ruleset is too shallow.
"""

from collections.abc import Callable

from tokenbrawl.sim.fighter.mechanics import FighterMechanics, State
from tokenbrawl.sim.fighter.rules import ADVANCE, BLOCK, Attack

Habit = Callable[[FighterMechanics, State], str]


def _gap(state: State) -> int:
    return state.situation[1].cell - state.situation[0].cell


def _in_reach(game: FighterMechanics, state: State, before: int) -> list[tuple[str, Attack]]:
    """The legal attacks that reach the opponent and become active before a tick."""
    legal, gap = game.legal(state, 0), _gap(state)
    return [
        (name, attack)
        for name, attack in game.ruleset.attacks.items()
        if attack.reach >= gap and attack.startup < before and name in legal
    ]


def rush(game: FighterMechanics, state: State) -> str:
    """Close in, and use the fastest attack that reaches."""
    options = _in_reach(game, state, game.ruleset.interval)
    return min(options, key=lambda option: option[1].startup)[0] if options else ADVANCE


def turtle(game: FighterMechanics, state: State) -> str:
    return BLOCK


def spacing(game: FighterMechanics, state: State) -> str:
    """Guard within reach, and punish an opponent that is stuck in an attack with the hardest one in time."""
    rules, theirs = game.ruleset, state.situation[1]
    if theirs.attack is None:
        if _gap(state) == 1:
            throws = [name for name, attack in _in_reach(game, state, rules.interval) if attack.ignores_guard]
            # Guarding for ever at point-blank range only invites a throw.
            if throws and state.decision % 2:
                return throws[0]
        quick = [a.reach for a in rules.attacks.values() if a.startup < rules.interval and not a.meter_cost]
        return BLOCK if _gap(state) <= max(quick, default=1) else ADVANCE
    attack = rules.attacks[theirs.attack]
    live = theirs.frame < attack.startup + attack.active and not theirs.connected
    threat = live and _gap(state) <= attack.reach
    window = (attack.startup if threat else attack.frames) - theirs.frame
    if options := _in_reach(game, state, min(window, rules.interval)):
        return max(options, key=lambda option: option[1].damage)[0]
    return BLOCK if live else ADVANCE


HABITS: dict[str, Habit] = {"rush": rush, "turtle": turtle, "spacing": spacing}
