"""The `Game` protocol: everything that the referee, the log and the agents may ask of a game.

To add a game, subclass `Game` (or `solo.SoloGame`, for one player who wins or loses), describe it in a
`description.GameDescription`, and add its name to `games.NAMES`. See docs/how-to/extend-tokenbrawl.md.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from tokenbrawl.sim.core.solving import Solver
from tokenbrawl.sim.grammar.base import Grammar
from tokenbrawl.sim.settings import Named

StateT = TypeVar("StateT")
"""The game's own type of state, usually a `NamedTuple`."""

Opening = tuple[int, ...]
"""The integers that say how a match starts, such as the fighters' cells. Each game decides what they mean."""
Moves = tuple[str | None, ...]
"""What was played at one decision point, indexed by side: an action, or None if that side was not asked."""


class Result(NamedTuple):
    """How a match ended."""

    scores: tuple[float, ...]
    """Each side's score, from 0 (a loss) to 1 (a win). Empty if the match stopped with no outcome."""
    reason: str
    """Why it ended: `draw`, a key of `Game.endings`, or one of the referee's own reasons in `match.py`."""


class Gauge(NamedTuple):
    """A quantity, such as health, that a display can draw as a bar without knowing the game."""

    name: str
    level: int
    """The current amount, from 0 to `full`."""
    full: int


class Game(Protocol[StateT]):
    """A game under one ruleset: a type of immutable state, and pure functions of those states.

    A match begins in the state `start(opening(seed))`. Each state is a decision point. There, each side in
    `to_act` is shown what `observe` returns and writes a reply, `read` finds the action in each reply, and
    `step` gives the next state. This repeats until `result` returns something other than None.

    One instance serves many matches at once, so it must keep nothing about any of them. Build a state only
    from tuples, numbers, strings and None, because its JSON form is hashed into the log. Logs are checked by
    replaying them, so no method may use a clock or unseeded randomness (see `dice.Dice`).

    A game must define each attribute that has no value here, except `ruleset` and `rules`, and each method
    that has no code here.
    """

    name: str
    """The game's lower-case name, which is also its folder in `sim/games/` and its entry in `games.NAMES`."""
    version: int
    """The version of the game's mechanics, starting at 1. Each log records it.

    A change that makes the same rules and actions give a different match needs a new class with the next
    version. Keep the old class in `GameDescription.versions`, so that old logs still replay.
    """
    sides: int
    """How many players a match has: 1 or 2. Every `side` argument is an index below this, from 0."""
    rules_type: type[Named] = Named
    """The class that declares and checks the game's settings. By default there is only the ruleset's name."""
    ruleset: Named
    """The settings that this instance is played under, as a `rules_type`."""
    rules: Mapping[str, Any]
    """The ruleset as JSON data. Players may read it, so put anything secret in the match's `Opening`."""
    default_bank: int | None = None
    """How many model tokens each side may generate in a match (its Token Bank), unless the user chooses.

    None means that there is no bank.
    """
    penalty: str
    """The action that is played for a side whose reply fails, for example by being unreadable or illegal.
    `step` and `narrate` must accept it, and `legal` must never list it.
    """
    endings: Mapping[str, str]
    """The words to show for each `Result.reason` that the game can give, except `draw`.

    In a two-player game the words follow "wins", as in `{"ko": "by knockout"}`. In a one-player game they are
    a whole sentence without its full stop, as in `{"right": "The answer was right"}`.
    """
    hidden: bool = False
    """Whether the state holds something that a player is not allowed to know.

    If so, the solver's grades use that secret and would reveal it, so they are not shown while a person is
    playing.
    """
    conversational: bool = False
    """Whether a player needs to remember its earlier turns. If so, by default its prompt is a growing
    conversation that keeps those turns and its replies to them.
    """
    position_kinds: Mapping[str, str] = {}
    """Each kind that `position_kind` can return, with words that follow "goes wrong more often", as in
    `{"cornered": "with its back to the wall"}`. A scouting report has a row for each. By default it is empty.
    """

    def __init__(self, ruleset: Named) -> None:
        self.ruleset, self.rules = ruleset, ruleset.model_dump()

    def __hash__(self) -> int:
        """Hash by identity, so that cached functions can take a game. There is no need to override this."""
        return id(self)

    def opening(self, seed: int) -> Opening:
        """Return the opening for a seed, which may be any integer, even a negative one.

        The same seed must always give the same opening. All of a match's randomness must come from its
        opening, because a log is replayed from the opening and not from the seed. A tournament gives each
        pair of matches the next seed, so consecutive seeds should use every opening before one repeats.
        """

    def start(self, opening: Opening) -> StateT:
        """Return the first state of a match that has this opening.

        An opening can come from a user or a file, so check its length and its values. If the rules do not
        allow it, raise an InputError whose message includes the word "opening".
        """

    def to_act(self, state: StateT) -> tuple[int, ...]:
        """Return the sides that must choose an action in this state, in ascending order.

        That is both sides if they move at the same time, one if they take turns, and none if the game moves
        on with no choice to make. The default suits a game for one player.
        """
        return (0,)

    def legal(self, state: StateT, side: int) -> tuple[str, ...]:
        """Return the actions that a side in `to_act` may play: at least one, with no repeats.

        The order must always be the same, because prompts, seeded bots and `Assessment` rely on it.
        """

    def decisions_left(self, state: StateT, side: int) -> int:
        """Return how many more decisions the side should plan for, counting this one (so at least 1).

        It may be an estimate. Under the pacing `even`, a reply's token limit is the side's remaining Token
        Bank divided by this number. A player can therefore work the number out, so it must not depend on
        anything hidden.
        """

    def most_left(self, state: StateT, side: int) -> int:
        """Return an upper bound on how many more decisions the side can be asked for, counting this one.

        It is used to forecast the most that a match can cost. Players are not told it, so it may depend on
        hidden state. Override it if a match can last longer than `decisions_left` says.
        """
        return self.decisions_left(state, side)

    def read(self, state: StateT, side: int, text: str, grammar: Grammar) -> tuple[str | None, bool]:
        """Find the action that a reply names, and return it along with whether it is legal for the side.

        `text` is the reply with its thinking removed. Return `(None, False)` if it names no action; never
        guess. Text that is exactly a legal action must be read as that action.

        `grammar` is the match's version of the rules for finding an answer in a reply. Search the text with
        it, usually by `find_word` or `find_answer`, so that an old log is always read as it was at first.
        """

    def say(self, action: str) -> str:
        """Return a reply that plays the action, in the form that the prompt asks for. Bots reply with this.

        Override it if that form is more than the bare action, such as `<move>...</move>`. `read` must accept
        both this reply and the bare action.
        """
        return action

    def step(self, state: StateT, moves: Moves) -> StateT:
        """Return the state that follows when `moves` are played in `state`.

        The entry of each side in `to_act` is a legal action or `penalty`, and every other entry is None. The
        referee has already checked this.
        """

    def result(self, state: StateT) -> Result | None:
        """Return how the match ended if it is over in this state, or None if play goes on."""

    def observe(self, state: StateT, side: int) -> dict[str, Any]:
        """Return everything that the side may know about the state, from its own point of view.

        Agents get it as `Turn.observation`, and `GameDescription.describe_position` puts it into words. It
        must come back unchanged from JSON, so use lists and not tuples.
        """

    def narrate(self, state: StateT, moves: Moves, names: Sequence[str]) -> str:
        """Say in a few words what happens when `moves` are played in `state`: "jab by A hit for 1".

        `names` holds what to call each side, such as "you" and "opponent". Leave off the full stop. The text
        goes into every side's prompt, so it must reveal nothing that is still hidden.
        """

    def solver(self) -> Solver:
        """Return the game's exact solver, which grades decisions and chooses the moves of `bot:oracle`.

        A small game can implement `Solver` itself and return `self`. Do any slow solving on first use and
        keep the result. Raise TooLarge if the ruleset is too large to solve.
        """

    def review(self, turns: Sequence[tuple[StateT, Moves]], last: StateT) -> dict[str, Any]:
        """Return JSON data on what a finished match shows beyond its result, such as why it was lost.

        `turns` holds the state and the moves of each decision point in order, and `last` is the final state.
        The data appears in the log's summary, and benches build their figures from it.
        """
        return {}

    def position_kind(self, state: StateT, side: int) -> str | None:
        """Return which of `position_kinds` a side in `to_act` faces, or None if the game has none."""
        return None

    def mistake_kind(self, state: StateT, side: int, action: str) -> str | None:
        """Describe one of the side's legal actions, given that the solver has graded it as wrong.

        The words name a habit, such as "attacks from out of reach", and a scouting report counts the mistakes
        that get the same words. Return None if the game has no words for it.
        """
        return None

    def gauges(self, state: StateT, side: int) -> tuple[Gauge, ...]:
        """Return the bars, if any, to draw for the side on the live scoreboard, such as its health.

        Like `sketch`, it is also called with the final state.
        """

    def sketch(self, state: StateT, marks: Sequence[str]) -> str:
        """Return the state as one line of text, for transcripts and the live scoreboard.

        `marks` holds one character to stand for each side, such as "A" and "B". The line is for spectators
        and never goes into a prompt.
        """
