"""What the rest of Tokenbrawl needs to know about one game. See docs/how-to/add-a-game.md."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tokenbrawl.sim.game import Game


class GameDescription(NamedTuple):
    """Each game's folder has one of these, named `DESCRIPTION`, in its `description.py`."""

    versions: Sequence[type[Game[Any]]]
    """The class of each released version of the game's mechanics, oldest first. New matches use the last."""
    describe_rules: Callable[[Any, int], str]
    """Given the game and the version of the prompt's wording, returns the text for `$rules`."""
    describe_position: Callable[[Any, Mapping[str, Any]], str]
    """Given the game and what `Game.observe` returned, returns the text for `$position`."""
    default_template: str = "neutral"
    """The name of the default template among the `.txt` files in the game's `prompts/` folder."""
    placeholders: Mapping[str, Callable[[Any], str]] = {}
    """Extra placeholders for its templates, each with a function that gives its text for a match."""
