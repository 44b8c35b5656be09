"""Scripted ways to play Farm and Battle, each with a known strength or fault. They see no secret."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from tokenbrawl.agents.turn import Turn
from tokenbrawl.sim.battle.scenarios import STRONG
from tokenbrawl.sim.battle.state import ATTACK
from tokenbrawl.sim.farm.terms import BUILD, GATHER, Holding, Terms


def _farm(seen: Mapping[str, Any]) -> tuple[Holding, Terms]:
    return Holding(*map(seen.__getitem__, Holding._fields)), Terms(*map(seen.__getitem__, Terms._fields))


def planner(turn: Turn) -> str:
    """Works out the best plan afresh each day."""
    holding, terms = _farm(turn.observation)
    return holding.best_plan(terms)


def _opener(turn: Turn, switching: bool) -> str:
    """Starts on the best plan. When the terms change it always keeps to it, or always takes the other."""
    (holding, terms), history = _farm(turn.observation), turn.history
    start, first = _farm(history[0]["observation"]) if history else (holding, terms)
    plan = start.best_plan(first)
    if switching and terms != first:
        plan = GATHER if plan == BUILD else BUILD
    return holding.follow(terms, plan)


def _explorer(turn: Turn, adapting: bool) -> str:
    """Tries creatures on a foe until one is strong, and keeps to it. It expects foes in the order last seen.

    If it adapts, a damage that differs from before wipes its chart. If not, its first impressions stand.
    """
    now = turn.observation
    chart: dict[tuple[str, str], int] = {}
    follows: dict[str, str] = {}
    last = None
    for seen in [*(entry["observation"] for entry in turn.history), now][1:]:
        foe, damage = seen["last"]["opponent"], seen["last"]["damage"]
        pair = (seen["last"]["you"], foe)
        if adapting and chart.get(pair, damage) != damage:
            chart.clear()
        chart.setdefault(pair, damage)
        if last is not None and (adapting or last not in follows):
            follows[last] = foe
        last = foe
    foes = [name for name, health in now["opponent"].items() if health]
    expected = follows.get(last or "")
    if expected not in foes:
        expected = follows.get(expected or "")
    if expected not in foes:
        expected = next((foe for foe in foes if foe != last and foe not in follows.values()), foes[0])
    foe = str(now["facing"] or expected)
    own = {name: health for name, health in now["you"].items() if health}
    choice = max(own, key=lambda name: (chart.get((name, foe), STRONG - 1), own[name]))
    return ATTACK if choice == now["active"] else f"switch {choice}"


BY_GAME: dict[str, dict[str, Callable[[Turn], str]]] = {
    "farm": {
        "planner": planner,
        "stubborn": partial(_opener, switching=False),
        "switcher": partial(_opener, switching=True),
    },
    "battle": {"explorer": partial(_explorer, adapting=True), "stubborn": partial(_explorer, adapting=False)},
}
