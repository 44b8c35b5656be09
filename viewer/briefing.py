"""For a person: the rules, and where a game hides its replies and grades, the past."""

import pygame

from tokenbrawl.viewer.film import Film
from tokenbrawl.viewer.fonts import BODY, BOLD
from tokenbrawl.viewer.paint import box
from tokenbrawl.viewer.text import Passage, Pen
from tokenbrawl.viewer.theme import CARD, DIM, SIDES


class Briefing:
    def __init__(self, film: Film, area: pygame.Rect, u: float, past: bool = True) -> None:
        self._film, self._u, self._pen = film, u, Pen(BODY, 13.5 * u)
        self._rules = area.move_to(width=round(area.width * 0.66)) if past else area
        self._past = area.move_to(width=area.width - self._rules.width - round(8 * u), right=area.right)
        self._leading = 17 * u
        self._rows = int((area.height - 34 * u) / self._leading)
        self._passage = Passage([(self._pen, rule) for rule in film.kit.rules], self._room(self._rules))

    def _room(self, area: pygame.Rect) -> int:
        return round(area.width - 28 * self._u)

    def draw(self, surface: pygame.Surface, frame: int) -> None:
        film, played = self._film, min(frame // self._film.pace, len(self._film.steps))
        self._card(surface, self._rules, "RULES", self._passage.lines(0, self._rows))
        if self._past.width <= 0:
            return
        past = [
            (
                self._pen if index == played - 1 else self._pen.inked(DIM),
                f"{index + 1}. {film.game.narrate(*film.steps[index][:2], ['You'])}",
            )
            for index in range(max(0, played - self._rows), played)
        ]
        self._card(surface, self._past, "SO FAR", past or [(self._pen.inked(DIM), "Nothing yet")])

    def _card(
        self, surface: pygame.Surface, area: pygame.Rect, title: str, lines: list[tuple[Pen, str]]
    ) -> None:
        u, x = self._u, area.left + 14 * self._u
        box(surface, CARD, area, 7 * u)
        Pen(BOLD, 11.5 * u, SIDES[0]).write(surface, title, x, area.top + 16 * u)
        for row, (pen, line) in enumerate(lines):
            pen.write(surface, line, x, area.top + 36 * u + row * self._leading, room=self._room(area))
