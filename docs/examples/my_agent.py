"""For the fighter: tokenbrawl match python:docs/examples/my_agent.py:Poker bot:rush"""

from tokenbrawl.agents import Turn


class Poker:
    """Kicks from two cells, throws from one, and guards against an attack under way."""

    def act(self, turn: Turn) -> str:
        seen = turn.observation
        if seen["opponent"]["attack"]:
            return "ACTION: block"
        return "ACTION: " + {1: "throw", 2: "kick"}.get(seen["gap"], "advance")
