"""A match as a text environment, with the referee's own prompts, bank and rules for reading a reply."""

from random import Random
from typing import Any

from tokenbrawl.agents.custom import answer_from
from tokenbrawl.agents.entrant import BankSettings
from tokenbrawl.agents.prompts.checks import check_new_prompts
from tokenbrawl.agents.prompts.template import Message, default_template, load_template, prompter
from tokenbrawl.agents.scripted import bots, standins
from tokenbrawl.agents.turn import Reply, Turn
from tokenbrawl.sim.core.answer import Answer
from tokenbrawl.sim.core.audit import Question, match_for
from tokenbrawl.sim.core.bank import (
    DEFAULT_MAX_THOUGHT,
    INSTINCT_CAP,
    SMALLEST_THOUGHT,
    TWO_PHASES,
    Budget,
    Pacing,
    sized_bank,
)
from tokenbrawl.sim.core.controls import referee_chooses_to_think
from tokenbrawl.sim.core.game import Game
from tokenbrawl.sim.core.match import Match
from tokenbrawl.sim.core.ruling import Ruling
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.files import StrPath, as_path
from tokenbrawl.sim.games import load_game
from tokenbrawl.sim.games.fighter.rules import TRAINING_RULES

DEFAULT_THOUGHTS = 6
Info = dict[str, Any]


def sized_budget(game: Game[Any], pacing: Pacing, thoughts: int, instinct: int, thought: int) -> Budget:
    """Return the budget that calibration gives a model whose instincts and thoughts use this many tokens."""
    bank = sized_bank(game.decisions_left(game.start(game.opening(0)), 0), instinct, thoughts, thought)
    return Budget(bank, pacing, "self-reported")._replace(
        calibrated_thought=thought, calibrated_instinct=instinct, max_thought=DEFAULT_MAX_THOUGHT
    )


def _answer(reply: str | Reply) -> Answer:
    if not isinstance(reply, str | Reply):
        raise InputError(
            f"Give the reply as text or as a tokenbrawl.agents.Reply, not {type(reply).__name__}."
        )
    return answer_from(reply)


class TextEnv:
    """The fighter against a bot, in which one step is one reply: an instinct, or the thought that it bought.

    `reset` and `step` follow Gymnasium's interface. An observation is the list of chat messages that a model
    would be sent. The reward is 1 for a win and -1 for a loss, at the last step. With `regret=True`, each
    completed decision also earns minus its regret. After a thought, `fresh_instinct` and `worth` measure what
    it gained.

    The bank holds an instinct of `instinct_tokens` for every decision, and `thoughts` thoughts (6 by default)
    of `thought_tokens` each. Those two sizes take the place of calibration. Give `bank` in place of
    `thoughts` for a bank in tokens. With the `pacing` own or even, a step is a whole decision.

    `rules` is a ruleset's name or file, `opponent` is any bot, and `prompt` is the path of a template.
    docs/reference/training.md lists what `info` holds.
    """

    def __init__(
        self,
        rules: StrPath = TRAINING_RULES,
        *,
        opponent: str = "bot:oracle:0.5",
        regret: bool = False,
        thoughts: int | None = None,
        bank: int | None = None,
        pacing: str = "ask",
        thought_tokens: int = standins.THOUGHT,
        instinct_tokens: int = standins.INSTINCT,
        prompt: StrPath | None = None,
    ) -> None:
        game = load_game("fighter", rules if isinstance(rules, str) else as_path(rules, "rules"))
        settings = BankSettings.parse({"thoughts": thoughts, "bank": bank, "pacing": pacing}, "TextEnv")
        for name, tokens, least, most in (
            ("thought_tokens", thought_tokens, SMALLEST_THOUGHT, DEFAULT_MAX_THOUGHT),
            ("instinct_tokens", instinct_tokens, 1, INSTINCT_CAP),
        ):
            if not (type(tokens) is int and least <= tokens <= most):
                raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {tokens!r}.")
        if not (isinstance(opponent, str) and opponent.startswith("bot:")):
            raise InputError(f"The opponent must be a bot, such as bot:random, not {opponent!r}.")
        free = Budget(game.default_bank if bank is None else bank, "own", "none")
        budget = Budget(free.bank, settings.pacing or "ask", "self-reported")
        if bank is None and pacing in TWO_PHASES:
            count = thoughts or DEFAULT_THOUGHTS
            budget = sized_budget(game, budget.pacing, count, instinct_tokens, thought_tokens)
        template = (
            default_template(game.name) if prompt is None else load_template(as_path(prompt, "prompt"), game)
        )
        check_new_prompts(game.name, template, ())
        self._game, self._prompter, self._graded = game, prompter(game, template), regret
        self._budgets = [budget, free]
        self._opponent = bots.make(opponent.removeprefix("bot:"), game)
        self._luck, self._seed = Random(), 0
        self._match: Match | None = None

    def reset(self, seed: int | None = None) -> tuple[list[Message], Info]:
        """Start a match, and return its first prompt and an `info`.

        The seed picks the opening and the bot's choices, as in `tokenbrawl match --seed`. Without one, it is
        drawn from a generator that the last seed set.
        """
        if seed is None:
            seed = self._luck.getrandbits(48)
        elif type(seed) is int:
            self._luck.seed(seed)
        else:
            raise InputError(f"The seed must be a whole number, not {seed!r}.")
        self._seed, self._match = seed, Match(self._game, self._game.opening(seed), self._budgets)
        return self._observe()

    def step(self, reply: str | Reply) -> tuple[list[Message], float, bool, bool, Info]:
        """Play one reply. Return the next prompt, the reward, whether the match is over, False and `info`.

        Give a `Reply` with the true count of `tokens`. The tokens of plain text are estimated from its
        length.
        """
        match = self._match
        if match is None or match.result:
            raise InputError("No match is under way. Call reset() first.")
        ruling = match.rule(0, _answer(reply), referee_chooses_to_think(match, 0, self._turn(0).seed))
        reward, outcome = 0.0, dict[str, Any](verdict=ruling.verdict, tokens=ruling.tokens)
        if decision := match.pending.get(0):
            outcome["action"] = decision.action
            if self._graded:
                (found,) = self._game.solver().assess([(match.state, 0)])
                outcome |= {"regret": found.regret(decision.action), "stakes": found.stakes}
                reward -= outcome["regret"]
            self._play_until_asked(match)
        if match.result:
            outcome["score"] = match.result.scores[0]
            return [], reward + 2 * outcome["score"] - 1, True, False, outcome
        messages, info = self._observe()
        return messages, reward, False, False, info | outcome

    def fresh_instinct(self) -> tuple[list[Message], int]:
        """Return the prompt and the cap for a fresh instinct at the decision of the thought just played.

        The prompt is the one that an audit sends, which offers no thought. Give the reply to `worth`.
        """
        _, copy = self._last_thought()
        return self._prompter.messages(copy, 0), copy.cap(0) or 0

    def worth(self, fresh_instinct: str | Reply) -> float:
        """Return this instinct's regret less that of the thought just played, or 0 if the thought failed.

        The instinct is not played or charged for.
        """
        thought, copy = self._last_thought()
        instinct = copy.rule(0, _answer(fresh_instinct))
        (found,) = self._game.solver().assess([(copy.state, 0)])
        return (
            found.regret(instinct.action) - found.regret(thought.action) if thought.verdict == "ok" else 0.0
        )

    def _last_thought(self) -> tuple[Ruling, Match]:
        """Return the thought just played, and a copy of the match that waits for a fresh instinct there."""
        if self._match and not self._match.thinking:
            played = [ruling for step in self._match.steps for ruling in step.rulings if ruling.side == 0]
            if played and (thought := played[-1].thought):
                copy = match_for(self._match, 0, Question(thought.decision, "instinct"))
                assert copy is not None
                return thought, copy
        raise InputError("The last reply was not a thought. Call this after the step that plays one.")

    def _play_until_asked(self, match: Match) -> None:
        """Let the bot play, and advance the match until it ends or the learner must reply."""
        while match.result is None and 0 not in match.waiting():
            if match.waiting():
                match.rule(1, self._opponent(self._turn(1)))
            match.advance()

    def _turn(self, side: int) -> Turn:
        assert self._match is not None
        return Turn(self._match, side, self._seed, self._prompter)

    def _observe(self) -> tuple[list[Message], Info]:
        turn = self._turn(0)
        names = ("index", "phase", "may_think", "cap", "bank", "reflex", "legal", "observation")
        return turn.messages, {name: getattr(turn, name) for name in names}
