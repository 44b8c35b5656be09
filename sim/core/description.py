"""`GameDescription`, which tells the rest of Tokenbrawl about one game."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tokenbrawl.sim.core.game import Game, Moves


class Why(NamedTuple):
    """Why an action got its grade, for a reader who does not know the game. `str` gives both parts."""

    reason: str
    """What the action leads to, and for an error, what a better one does."""
    best_play: str
    """What best play is, and what each action in a mix is for. It is empty if `reason` has said that."""

    def __str__(self) -> str:
        return f"{self.reason} {self.best_play}".strip()


class GameDescription(NamedTuple):
    """A game's classes, and the functions that put the game into words for a model's prompt.

    Each game defines one, named `DESCRIPTION`, in `sim/games/NAME/description.py`, where `description_of`
    finds it. A prompt is made from a template, which is a text file with placeholders such as `$rules`.
    """

    versions: Sequence[type[Game[Any]]]
    """The `Game` class of each released version of the mechanics, oldest first. New matches use the last, and
    a log is replayed by the one whose `version` it records.
    """
    describe_rules: Callable[[Any, int], str]
    """A function `(game, wording)` that returns the rules in words, to replace `$rules` in a template.

    `wording` is the version of the prompt's words that the match uses (see `grammar.LATEST_WORDING`). The
    text for a released version must never change. A new game can ignore the argument.
    """
    describe_position: Callable[[Any, Mapping[str, Any]], str]
    """A function `(game, observation)` that returns the current position in words, to replace `$position`.
    The observation is what `Game.observe` returned for the side that is being asked.
    """
    default_template: str = "neutral"
    """The name of the template to use unless the user picks one.

    It is a file in the game's `prompts/` folder, named here without its `.txt`.
    """
    placeholders: Mapping[str, Callable[[Any], str]] = {}
    """Any extra placeholders that the game's templates use. Each key is a name without its `$`, and its value
    is a function that takes the game and returns the text, which stays the same for the whole match.
    """
    explain: Callable[[Any, Any, int, str], Why] | None = None
    """A function `(game, state, side, action)` that says why the solver grades the action as it does. The
    action is legal, or the game's penalty. A game without one shows grades with no explanation.
    """
    describe_exchange: Callable[[Any, Any, int, Moves], str] | None = None
    """A function `(game, state, side, moves)` that says, in whole sentences, what comes of the side's move.
    Without one, `Game.narrate` is used.
    """
