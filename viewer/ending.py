"""How a match ended: in words, and as the banner that ends every scene."""

from typing import Any, NamedTuple

import pygame

from tokenbrawl.sim.game import Game, Result
from tokenbrawl.sim.match import FORFEIT, ending_words
from tokenbrawl.viewer.film import Film
from tokenbrawl.viewer.fonts import DISPLAY
from tokenbrawl.viewer.paint import ease_out, shape
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import BAD, GOOD, INK, MARKS, SIDES, TEXT, Colour


class Ending(NamedTuple):
    """`words` follow the winner's name. With one side, or no scores, there is no winner."""

    winner: int | None
    words: str
    colour: Colour


def ending_of(result: Result, game: Game[Any] | None) -> Ending:
    """`game` is None where only the scores are known, as in a server's list of matches."""
    scores, reason = result
    words = ending_words(game, reason)
    if len(scores) < 2:
        colour = TEXT if not scores else GOOD if scores[0] else BAD
        return Ending(None, f"Lost {words}" if reason == FORFEIT else words, colour)
    if scores[0] == scores[1]:
        return Ending(None, "A draw", TEXT)
    winner, best = scores.index(max(scores)), max(scores)
    shares = f", {100 * best:.4g}% to {100 * min(scores):.4g}%" * (best < 1)
    return Ending(winner, f"wins {words}".strip() + shares, SIDES[winner])


def banner(surface: pygame.Surface, film: Film, age: int, y: float, u: float) -> None:
    """It unrolls over its first frames."""
    assert film.log.match.result is not None
    winner, words, colour = ending_of(film.log.match.result, film.game)
    pen, name, words = Pen(DISPLAY, 30 * u, INK), "", words.upper()
    if winner is not None:
        name = pen.squeezed(f"{MARKS[winner]}  {film.sides[winner]['name']}", surface.width * 0.45)
        words = f"  {words}"
    named = pen.width(name)
    whole = named + pen.width(words)
    half, middle = (whole / 2 + 44 * u) * ease_out((age + 1) / 8), complex(surface.width / 2, y)
    for tint, grow in ((INK, 3 * u), (colour, 0)):
        across, down = half + grow, (19 * u + grow) * (-0.3 + 1j)
        corners = (-across - down, across - down, across + down, down - across)
        shape(surface, tint, (middle + corner for corner in corners))
    if age >= 4:
        x = middle.real - whole / 2
        pen.write(surface, name, x, y - 2 * u)
        pen.write(surface, words, x + named, y - 2 * u)
