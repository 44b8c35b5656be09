"""What the scenes of the turn-by-turn games share: names, Token Banks, narration and the ending."""

from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import pygame

from tokenbrawl.viewer.ending import banner
from tokenbrawl.viewer.film import Film
from tokenbrawl.viewer.fonts import BODY, BOLD, DISPLAY
from tokenbrawl.viewer.kit import View
from tokenbrawl.viewer.paint import canvas
from tokenbrawl.viewer.sheet import Sheet
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import DIM, GOLD, INK, LINE, MARKS, REFLEX, SIDES, WHITE, Colour, mix

StateT = TypeVar("StateT")
CAPTION = Pen(BOLD, 11.5, DIM)
LANDS = 0.55
"""The age at which a move takes effect."""
_WIDTH, _HEIGHT, _APRON, _BANNER_AFTER = 1000, 440, 30, 20


class Moment(NamedTuple, Generic[StateT]):
    """A frame's place in the match. `age` runs from 0 to 1 over a step, and `action` is None before one."""

    decision: int
    state: StateT
    action: str | None
    age: float
    blind: bool
    """Only what the player may know is to be drawn."""
    ended: bool

    @property
    def landed(self) -> bool:
        return self.action is not None and self.age >= LANDS


class Tableau(Generic[StateT]):
    """A game paints from -490 to 490 across and from 58 to 392 down. Its backdrop fills the stage."""

    def __init__(self, film: Film, size: tuple[int, int], u: float) -> None:
        self.film, self._scale = film, min(size[0] / _WIDTH, size[1] / _HEIGHT)
        self.edge, self.foot = size[0] / 2 / self._scale, size[1] / self._scale
        self._backdrop = canvas(*size)
        sheet = self._sheet(self._backdrop)
        self.backdrop(sheet)
        self.band(sheet, INK, self.foot - _APRON)

    def backdrop(self, sheet: Sheet) -> None:
        self.sky(sheet, (20, 14, 52), (62, 38, 104), self.foot)

    def paint(self, sheet: Sheet, moment: Moment[StateT]) -> None:
        raise NotImplementedError

    def remarks(self, moment: Moment[StateT]) -> tuple[str, str]:
        """Two lines of hindsight for the corner that a second player would have."""
        return "", ""

    @cached_property
    def review(self) -> dict[str, Any]:
        """Read it only once the match has ended."""
        return self.film.log.review()

    def band(self, sheet: Sheet, colour: Colour, top: float) -> None:
        sheet.box(colour, (-self.edge - 1, top, 2 * self.edge + 2, self.foot), 0)

    def sky(self, sheet: Sheet, high: Colour, low: Colour, horizon: float) -> None:
        # Flat bands keep a GIF small.
        for band in range(12):
            self.band(sheet, mix(high, low, (band / 11) ** 1.5), horizon * band / 12)

    def _sheet(self, surface: pygame.Surface) -> Sheet:
        return Sheet(surface, surface.width / 2, self._scale)

    def _banner_age(self, frame: int) -> int:
        return frame - len(self.film.steps) * self.film.pace - _BANNER_AFTER if self.film.over else -1

    def free_row(self, frame: int, view: View) -> float:
        return (self.foot - (_APRON / 2 if self._banner_age(frame) < 0 else 62)) * self._scale

    def draw(self, surface: pygame.Surface, frame: int, view: View, quiet: bool) -> None:
        film, sheet, index = self.film, self._sheet(surface), self.film.decision(frame)
        moves = film.steps[index].moves if index < len(film.steps) else ()
        age, ended = min(1, frame / film.pace - index), film.over and frame >= len(film.steps) * film.pace
        action = next(filter(None, moves), None)
        moment = Moment(index, film.state(index), action, age, film.blind(view.secret), ended)
        surface.blit(self._backdrop)
        for side in range(len(film.sides)):
            self._player(sheet, frame, side)
        for row, remark in enumerate(() if moment.blind else self.remarks(moment)):
            pen = Pen(BODY, 13) if row else Pen(BOLD, 14, WHITE)
            sheet.write(pen, remark, complex(self.edge - 16, 19 + 22 * row), 1, self.edge - 30)
        self.paint(sheet, moment)
        if (since := self._banner_age(frame)) >= 0:
            banner(surface, film, since, (self.foot - 23) * self._scale, self._scale)
        elif moves and not quiet:
            text = film.game.narrate(moment.state, moves, ["You"] if moment.blind else MARKS)
            text = text if moment.blind else f"Decision {index}: {text}"
            sheet.write(Pen(BODY, 13), text, (self.foot - _APRON / 2) * 1j, 0.5, _WIDTH)

    def _player(self, sheet: Sheet, frame: int, side: int) -> None:
        film, inward = self.film, 1 - 2 * side
        start, label, pen = -inward * (self.edge - 16), film.label(frame, side), Pen(DISPLAY, 23, WHITE)
        x = start + inward * (sheet.chip(MARKS[side], start + 18j, 13, SIDES[side], side) + 7)
        room = self.edge - 90 - sheet.width(Pen(BOLD, 10.5), label)
        x += inward * sheet.write(pen, sheet.squeezed(pen, film.who(frame, side)[0], room), x + 16j, side)
        sheet.chip(label, x + inward * 8 + 18j, 10.5, LINE, side)
        purse, info = film.purse(frame, side), film.sides[side]
        if purse is None:
            if info["bank"] is not None or info.get("cap"):
                sheet.write(CAPTION, film.allowance(frame, side), start + 42j, side)
            return
        thinking = purse.reflex_for is None
        colour, x = GOLD if thinking else REFLEX, start + inward * 26
        sheet.coin(start + inward * 10 + 42j, 9, colour)
        words = f"REFLEX MODE: {film.reflex_terms(side)}"
        if thinking:
            sheet.bar(GOLD, (x - 220 * side, 34, 220, 16), purse.level / purse.full)
            x, words = x + inward * 228, f"{purse.level:,} TOKEN BANK"
        sheet.write(Pen(DISPLAY, 18, colour), words, x + 41j, side)
