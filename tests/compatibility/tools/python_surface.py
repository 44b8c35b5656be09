"""Describing the public Python names, and what they hand to a user's program."""

import inspect
from importlib import import_module

from tokenbrawl.server import play_match

from .comparing import fields_of

TURN = "messages prompt legal observation history rules bank cap reflex effort note index side seed"


def find(name):
    """The object with a name such as `tokenbrawl.replays:Log.summary`."""
    package, _, path = name.partition(":")
    found = import_module(package)
    for part in path.split("."):
        found = getattr(found, part)
    return found


def parameters_of(function):
    """Each parameter's name, kind and any default. Annotations are left out: they name internal types."""
    return [
        {"name": name, "kind": parameter.kind.name.lower()}
        | ({} if parameter.default is parameter.empty else {"default": repr(parameter.default)})
        for name, parameter in inspect.signature(function).parameters.items()
    ]


def turn_fields(game, opponent):
    """The fields of every turn that a user's class is given in a match, as from `fields_of`."""
    turns = []

    class Scripted:
        def act(self, turn):
            turns.append({name: getattr(turn, name) for name in TURN.split()})
            return f"EFFORT: low\nNOTE: scripted\nACTION: {turn.legal[0]}" if turn.index else turn.legal[0]

    class ScriptedChopsticks(Scripted):
        def act(self, turn):
            super().act(turn)
            return f"<move>{turn.legal[0]}</move>"

    agent = ScriptedChopsticks if game == "chopsticks" else Scripted
    play_match(agent, opponent, game=game, bank=1000, out=f"{game}-turns.tbr")
    return fields_of(turns)


def rl_episode(rules):
    """What the RL environment gives in an episode in which each side takes its last allowed action."""
    env = find("tokenbrawl.sim.rl:parallel_env")(rules, regret=True, render_mode="ansi")

    def plain(observations):
        return {
            agent: {key: [round(float(number), 4) for number in array] for key, array in seen.items()}
            for agent, seen in observations.items()
        }

    observations, _ = env.reset(seed=0, options={"opening": (1, 3, 0)})
    episode = {"action_names": list(env.action_names), "first": plain(observations), "steps": []}
    while env.agents:
        actions = {agent: int(observations[agent]["action_mask"].nonzero()[0][-1]) for agent in env.agents}
        observations, *outcome = env.step(actions)
        episode["steps"].append([plain(observations), *outcome])
    return episode
