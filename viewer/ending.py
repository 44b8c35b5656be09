"""How a match ended: in words, and as the banner that ends every scene."""

from typing import NamedTuple

import pygame

from tokenbrawl.replays.summary import ENDINGS, REASONS
from tokenbrawl.sim.game import Result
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


def ending_of(result: Result) -> Ending:
    scores, reason = result
    if len(scores) < 2:
        colour = TEXT if not scores else GOOD if scores[0] else BAD
        return Ending(None, ENDINGS.get(reason) or f"Lost {REASONS.get(reason, '')}".strip(), colour)
    if scores[0] == scores[1]:
        return Ending(None, "A draw", TEXT)
    winner, best = scores.index(max(scores)), max(scores)
    shares = f", {100 * best:.4g}% to {100 * min(scores):.4g}%" * (best < 1)
    return Ending(winner, f"wins {REASONS.get(reason, '')}".strip() + shares, SIDES[winner])


def banner(surface: pygame.Surface, film: Film, age: int, y: float, u: float) -> None:
    """It unrolls over its first frames."""
    assert film.log.match.result is not None
    winner, words, colour = ending_of(film.log.match.result)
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
