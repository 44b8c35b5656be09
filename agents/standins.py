"""Scripted stand-ins for a model: they play well only on the decisions that they pay for.

They differ only in when they pay. No tokens are really generated; the counts are part of the script.
"""

from collections.abc import Callable
from typing import Any

from tokenbrawl.agents.turn import Turn, luck
from tokenbrawl.sim.answer import Answer, Usage
from tokenbrawl.sim.bank import REFLEX_CAP
from tokenbrawl.sim.errors import InputError, suggest
from tokenbrawl.sim.fighter.game import Fighter, State
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.solving import Assessment, draw

NAMES = ("saver", "spender")
THOUGHT = 500
"""The mean price of playing well. A stand-in with half of it left can still afford a last thought."""
_LABEL = "(Scripted stand-in, not a model.)"


def make(name: str, game: Game[Any]) -> Callable[[Turn], Answer]:
    if name not in NAMES:
        raise InputError(f"Unknown stand-in {name!r}. {suggest(name, NAMES)}")
    if not isinstance(game, Fighter):
        raise InputError(f"standin:{name} plays only the fighter.")
    from tokenbrawl.sim.fighter.solver.cache import solution_of
    from tokenbrawl.sim.fighter.solver.oracle import HIGH_STAKES, oracle_mix

    solution = solution_of(game)

    def act(turn: Turn) -> Answer:
        state, (pick, length) = game.as_seen(turn.observation), luck(turn)
        cap, legal, assessment = turn.cap or 2 * THOUGHT, turn.legal, solution.assess_one(state)
        guess = legal[int(pick * len(legal))]
        if cap <= REFLEX_CAP or (name == "saver" and assessment.stakes < HIGH_STAKES):
            return Answer(f"(Scripted guess.)\nACTION: {guess}", usage=Usage(REFLEX_CAP))
        if cap < THOUGHT // 2:
            return Answer(f"(Scripted: too few tokens to finish.)\nACTION: {guess}", usage=Usage(cap))
        mix = oracle_mix(solution, state)
        action = draw(legal, mix, pick)
        thought = " ".join((_LABEL, _position(game, state), _options(assessment, list(mix))))
        return Answer(
            f"{thought}\nACTION: {action}", usage=Usage(min(cap, int(THOUGHT * (0.9 + length / 5))))
        )

    return act


def _position(game: Fighter, state: State) -> str:
    rules, (me, them), (mine, theirs) = game.ruleset, state.situation, state.health
    gap, left = them.cell - me.cell, rules.decisions - state.decision
    standing = "level" if mine == theirs else "ahead" if mine > theirs else "behind"
    parts = [f"I am {standing}, {mine} health to {theirs}, at a gap of {gap} with {left} to go."]
    if me.cell == 0:
        parts.append("My back is to the wall.")
    elif them.cell == rules.cells - 1:
        parts.append("They are cornered.")
    if them.attack:
        attack = rules.attacks[them.attack]
        if them.frame < attack.startup:
            parts.append(f"Their {them.attack} is active in {attack.startup - them.frame} ticks.")
        else:
            parts.append(
                f"They are stuck in their {them.attack} for {attack.frames - them.frame} more ticks."
            )
    reaching = [a for a in game.legal(state, 0) if a in rules.attacks and rules.attacks[a].reach >= gap]
    parts.append(f"In reach: {', '.join(reaching)}." if reaching else "Nothing of mine reaches yet.")
    return " ".join(parts)


def _options(assessment: Assessment, mix: list[float]) -> str:
    value, legal, regrets, *_ = assessment
    worst, trap = max(zip(regrets, legal, strict=True))
    danger = (
        f"The trap is {trap}: it gives away {worst:.0%}." if worst >= 0.01 else "Little hangs on this one."
    )
    ranked = [(share, a) for share, a in sorted(zip(mix, legal, strict=True), reverse=True) if share >= 0.005]
    if len(ranked) == 1:
        plan = f"The move is {ranked[0][1]}."
    else:
        plan = f"I must stay hard to read: {', '.join(f'{a} {share:.0%}' for share, a in ranked)}."
    return f"My chances are {value:.0%}. {danger} {plan}"
