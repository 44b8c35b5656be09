"""The fighter, tick by tick. Every other use of its mechanics is derived from `run_interval`.

Health and the clock do not affect movement, so they are not here: an interval reports its damage.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from tokenbrawl.sim.fighter.rules import ADVANCE, BLOCK, RETREAT, STAND, Attack, Rules
from tokenbrawl.sim.game import Moves

_FORWARD = (1, -1)


class Stance(NamedTuple):
    """One fighter at a decision point."""

    cell: int
    meter: int
    attack: str | None = None
    frame: int = 0
    connected: bool = False
    """Set only while it matters, which is while the attack still has active frames."""


Situation = tuple[Stance, Stance]


class Event(NamedTuple):
    """Something that `side` did. `name` is its action; `damage` is what the other side took."""

    tick: int
    kind: Literal["step", "bump", "whiff", "blocked", "hit", "clash"]
    side: int
    name: str
    damage: int = 0


class Pose(NamedTuple):
    """One fighter after the steps and contact of a tick.

    `doing` is an action, `stand`, or one of three states that no name of an action can take:
    `(guard)` after a finished attack, `(stunned)` after being hit or clashing, `(landed)` after hitting.
    `frame` counts the ticks that it has been doing that.
    """

    cell: int
    meter: int
    doing: str
    frame: int


GUARD, STUNNED, LANDED = "(guard)", "(stunned)", "(landed)"


class Interval(NamedTuple):
    situation: Situation
    damage: tuple[int, int]
    """What each side took."""
    events: tuple[Event, ...]


@dataclass(slots=True)
class _Body:
    cell: int
    meter: int
    doing: str
    attack: Attack | None
    frame: int
    connected: bool

    def become(self, doing: str) -> None:
        self.doing, self.attack, self.frame = doing, None, 0


def run_interval(
    rules: Rules, situation: Situation, moves: Moves, poses: list[tuple[Pose, ...]] | None = None
) -> Interval:
    """Play from one decision point to the next. If given, `poses` receives both fighters at every tick."""
    bodies = [_begin(rules, stance, move) for stance, move in zip(situation, moves, strict=True)]
    left, right = bodies
    events: list[Event] = []
    for tick in range(rules.interval):
        if tick == rules.advance_tick or tick == rules.retreat_tick:
            _steps(rules, bodies, tick, events)
        if left.attack or right.attack:
            _contact(rules, bodies, tick, events)
        if poses is not None:
            poses.append(tuple(Pose(b.cell, b.meter, b.doing, b.frame) for b in bodies))
        for body in bodies:
            body.frame += 1
            if body.attack and body.frame == body.attack.frames:
                body.become(GUARD)
    damage = [0, 0]
    for event in events:
        damage[1 - event.side] += event.damage
    return Interval((_rest(left), _rest(right)), (damage[0], damage[1]), tuple(events))


def _begin(rules: Rules, stance: Stance, move: str | None) -> _Body:
    doing = stance.attack or move or STAND
    attack = rules.attacks.get(doing)
    cost = attack.meter_cost if attack and not stance.attack else 0
    return _Body(stance.cell, stance.meter - cost, doing, attack, stance.frame, stance.connected)


def _rest(body: _Body) -> Stance:
    if body.attack is None:
        return Stance(body.cell, body.meter)
    can_connect = body.frame < body.attack.startup + body.attack.active
    return Stance(body.cell, body.meter, body.doing, body.frame, body.connected and can_connect)


def _pushed(rules: Rules, cell: int, side: int, cells: int) -> int:
    return min(max(cell - _FORWARD[side] * cells, 0), rules.cells - 1)


def _steps(rules: Rules, bodies: list[_Body], tick: int, events: list[Event]) -> None:
    targets = {}
    for side, body in enumerate(bodies):
        if body.doing == ADVANCE and tick == rules.advance_tick:
            targets[side] = body.cell + _FORWARD[side]
        elif body.doing == RETREAT and tick == rules.retreat_tick:
            targets[side] = _pushed(rules, body.cell, side, 1)
    apart = targets.get(0, bodies[0].cell) < targets.get(1, bodies[1].cell)
    for side, target in targets.items():
        body = bodies[side]
        moved = apart and target != body.cell
        events.append(Event(tick, "step" if moved else "bump", side, body.doing))
        if moved:
            body.cell = target


def _contact(rules: Rules, bodies: list[_Body], tick: int, events: list[Event]) -> None:
    connecting = []
    for side in (0, 1):
        attack = (body := bodies[side]).attack
        if attack and not body.connected and 0 <= body.frame - attack.startup < attack.active:
            if bodies[1].cell - bodies[0].cell <= attack.reach:
                connecting.append((side, attack))
            elif body.frame == attack.startup + attack.active - 1:
                events.append(Event(tick, "whiff", side, body.doing))
    if len(connecting) == 2:
        for side, body in enumerate(bodies):
            events.append(Event(tick, "clash", side, body.doing))
            body.cell = _pushed(rules, body.cell, side, 1)
            body.become(STUNNED)
    elif connecting:
        side, attack = connecting[0]
        attacker, defender = bodies[side], bodies[1 - side]
        if defender.doing in (BLOCK, GUARD) and not attack.ignores_guard:
            events.append(Event(tick, "blocked", side, attacker.doing, attack.chip))
            attacker.connected = True
        else:
            events.append(Event(tick, "hit", side, attacker.doing, attack.damage))
            defender.cell = _pushed(rules, defender.cell, 1 - side, attack.push)
            defender.meter = min(defender.meter + 1, rules.max_meter)
            defender.become(STUNNED)
            attacker.become(LANDED)
