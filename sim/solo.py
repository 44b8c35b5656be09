"""What Farm and Battle share: one player, a win or a loss, and a solver that can stop the game early."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Self, TypeVar

from tokenbrawl.sim.game import Game, Moves, Opening, Result
from tokenbrawl.sim.settings import Named
from tokenbrawl.sim.solving import Assessment, Solver, evenly

HOPELESS = "hopeless"
SCENARIOS = 100
"""Of each variant."""


class Rules(Named):
    play_out: bool = False


class Ends(Protocol):
    @property
    def ending(self) -> str | None: ...

    def _replace(self, *, ending: str | None) -> Self: ...


StateT = TypeVar("StateT", bound=Ends)


class SoloGame(Game[StateT]):
    """It is its own solver, and grades with hindsight: an action's regret is 1 if it ends all hope."""

    sides = 1
    default_bank: int | None = None
    hidden = conversational = True
    variants: tuple[str, ...]
    """Seeds take them in turn."""
    wins: tuple[str, ...]
    """The endings that are wins."""
    early: tuple[str, ...]
    """The endings that `cut_short` gives."""

    def __init__(self, ruleset: Rules) -> None:
        self.ruleset = ruleset
        self.rules: Mapping[str, Any] = ruleset.model_dump()

    @classmethod
    def from_data(cls, rules: Mapping[str, Any], source: str) -> Self:
        return cls(Rules.parse(rules, source))

    def scenario(self, variant: int, number: int) -> Opening:
        raise NotImplementedError

    def findings(self, turns: Sequence[tuple[StateT, str]], won: bool) -> dict[str, Any]:
        """The game's own part of its review."""
        raise NotImplementedError

    def play(self, state: StateT, action: str) -> StateT:
        """One turn, with no early stop."""
        raise NotImplementedError

    def can_win(self, state: StateT) -> bool:
        raise NotImplementedError

    def cut_short(self, before: StateT, action: str, after: StateT) -> StateT:
        """`after`, ended if its result is plain."""
        raise NotImplementedError

    def preferred(self, state: StateT) -> str:
        """The action that best play takes, unless it loses and another does not."""
        raise NotImplementedError

    def turns_saved(self, last: StateT) -> int:
        """How many more turns the game would have run without its early stop, under `preferred` play."""
        if last.ending not in self.early:
            return 0
        state, turns = last._replace(ending=None), 0
        while state.ending is None:
            state, turns = self.play(state, self.preferred(state)), turns + 1
        return turns

    def opening(self, seed: int) -> Opening:
        number, variant = divmod(seed, len(self.variants))
        return self.scenario(variant, number % SCENARIOS)

    def review(self, turns: Sequence[tuple[StateT, Moves]], last: StateT) -> dict[str, Any]:
        played = [(state, moves[0] or self.penalty) for state, moves in turns]
        return self.findings(played, last.ending in self.wins) | {"turns_saved": self.turns_saved(last)}

    def to_act(self, state: StateT) -> tuple[int, ...]:
        return (0,)

    def step(self, state: StateT, moves: Moves) -> StateT:
        action = moves[0] or self.penalty
        after = self.play(state, action)
        return after if after.ending or self.ruleset.play_out else self.cut_short(state, action, after)

    def result(self, state: StateT) -> Result | None:
        return Result((float(state.ending in self.wins),), state.ending) if state.ending else None

    def solver(self) -> Solver:
        return self

    def value(self, state: StateT) -> float:
        return float(state.ending in self.wins if state.ending else self.can_win(state))

    def assess(self, decisions: Sequence[tuple[StateT, int]]) -> list[Assessment]:
        return [self._assess(state) for state, _ in decisions]

    def _assess(self, state: StateT) -> Assessment:
        legal, value, preferred = self.legal(state, 0), self.value(state), self.preferred(state)
        *regrets, failing = (
            value and 1 - self.value(self.play(state, action)) for action in (*legal, self.penalty)
        )
        safe = [action for action, regret in zip(legal, regrets, strict=True) if not regret]
        mix = evenly([action == (preferred if preferred in safe else safe[0]) for action in legal])
        outcomes = ["can still win" if value and action in safe else "loses" for action in legal]
        return Assessment(value, legal, regrets, mix, failing, outcomes)
