"""What the viewer needs of a game: its scene, its pace, and what a person may choose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import pygame

if TYPE_CHECKING:
    from tokenbrawl.viewer.film import Film

OVERLAYS = ("meter", "reach")


@dataclass
class View:
    """What is switched on."""

    meter: bool = False
    reach: bool = False
    options: bool = False
    tall: bool = False
    secret: bool = False
    """A person is playing, and must not read the opponent's plans."""


class Scene(Protocol):
    def draw(self, surface: pygame.Surface, frame: int, view: View, quiet: bool) -> None:
        """If `quiet`, a notice is about to take the place of the narration."""

    def free_row(self, frame: int, view: View) -> float:
        """Where a line of text covers nothing that matters."""


class Choice(NamedTuple):
    """A person's button. `refusal` is what to say when its action is not legal."""

    action: str
    facts: Sequence[str]
    refusal: str = ""


class Kit(NamedTuple):
    scene: Callable[["Film", tuple[int, int], float], Scene]
    """From a film, the stage's size and the layout unit."""
    pace: Callable[[Any], int]
    """From the game, the frames from one decision point to the next."""
    choices: Callable[[Any, Any, int], Sequence[Choice]] | None = None
    """From the game, a state and a side. None where a person has nothing to play."""
    rules: Sequence[str] = ()
    """For a person. They give no hint that the prompt does not."""
    overlays: tuple[str, ...] = ()
    early: float = 0
    """The share of a step that may still be to come on screen when a person chooses again."""
    calm: str = "Nothing at stake"
    """What is said of a decision at which no action gives anything away."""
