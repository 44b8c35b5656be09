"""What an agent is asked, and what a user's agent may answer."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from tokenbrawl.agents.prompts.template import Message, Prompter
from tokenbrawl.sim.match import Match
from tokenbrawl.sim.ruling import Phase


@dataclass(frozen=True)
class Reply:
    """A reply with its usage. `tokens` is everything the model generated, reasoning included."""

    text: str
    tokens: int | None = None
    reasoning: str = ""


class Turn:
    """One side's request at one decision point, all from its own point of view.

    Each part is worked out when it is read, so that a bot pays nothing for the prompt. Read it
    during `act`: the match moves on afterwards. The public parts are listed in docs/python.md.
    """

    __slots__ = ("_match", "_match_seed", "_prompter", "game", "index", "side")

    def __init__(self, match: Match, side: int, match_seed: int, prompter: Prompter) -> None:
        self._match = match
        self._match_seed = match_seed
        self._prompter = prompter
        self.game = match.game
        self.side = side
        self.index = len(match.steps)

    @property
    def state(self) -> Any:
        """Hidden parts included. It is for `bot:oracle` alone."""
        return self._match.state

    @property
    def conversation(self) -> bool:
        return self._match.conversation

    @property
    def remembers(self) -> bool:
        return self._match.remembers(self.side)

    @property
    def legal(self) -> tuple[str, ...]:
        return self.game.legal(self._match.state, self.side)

    @property
    def observation(self) -> dict[str, Any]:
        return self.game.observe(self._match.state, self.side)

    @property
    def rules(self) -> Mapping[str, Any]:
        return deepcopy(self.game.rules)

    @property
    def history(self) -> list[dict[str, Any]]:
        """Each earlier decision point: what this side saw, and each side's action (None if not asked)."""
        side = self.side
        return [
            {
                "index": index,
                "observation": self.game.observe(state, side),
                "you": moves[side],
                "opponent": moves[1 - side] if len(moves) > 1 else None,
            }
            for index, (state, moves, _) in enumerate(self._match.steps)
        ]

    @property
    def bank(self) -> int | None:
        return self._match.bank(self.side)

    @property
    def cap(self) -> int | None:
        return self._match.cap(self.side)

    @property
    def reflex(self) -> bool:
        return self._match.reflex(self.side)

    @property
    def effort(self) -> str | None:
        """The thinking control to use, if any. It is `off` for an instinct and in Reflex Mode."""
        return self._match.effort(self.side)

    @property
    def phase(self) -> Phase | None:
        """Under `ask`, whether this is the `instinct` or the `thought` that it bought. Otherwise None."""
        return self._match.phase(self.side)

    @property
    def reserve(self) -> int:
        """For a model's thought: the part of the cap to hold back for its answer."""
        return self._match.reserve(self.side)

    @property
    def note(self) -> str | None:
        return self._match.sides[self.side].note

    @property
    def seed(self) -> int:
        """64 random bits that depend only on the match's seed, the side, the decision and the phase."""
        key = b"%d/%d/%d" % (self._match_seed, self.side, self.index)
        if self.side in self._match.thinking:
            key += b"/thought"
        return int.from_bytes(blake2b(key, digest_size=8).digest())

    @property
    def messages(self) -> list[Message]:
        """The standard prompt as chat messages, the system message first."""
        return self._prompter.messages(self._match, self.side)

    @property
    def prompt(self) -> str:
        """The standard prompt as one text."""
        return "\n\n".join(message["content"] for message in self.messages)


def luck(turn: Turn) -> tuple[float, float]:
    """Two independent numbers from 0 to 1."""
    high, low = divmod(turn.seed, 2**32)
    return high / 2**32, low / 2**32
