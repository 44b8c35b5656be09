"""Drawing any text safely. What cannot be drawn is spelled out, as `\\x00`; what is long is cut lazily."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

import pygame

from tokenbrawl.viewer.fonts import face_for, sized
from tokenbrawl.viewer.theme import INK, TEXT, Colour

_SPACE = re.compile("[ \t\xa0\u2000-\u200a\u202f\u3000]")
_LONGEST_LINE = 400


class Pen(NamedTuple):
    """A face at a size in pixels. `edge` is the width of a dark outline."""

    face: str
    size: float
    colour: Colour = TEXT
    edge: float = 0

    def inked(self, colour: Colour) -> "Pen":
        return self._replace(colour=colour)

    def _runs(self, text: str) -> Iterator[tuple[pygame.Font, str]]:
        size = max(4, round(self.size))
        if text.isascii() and text.isprintable():
            yield sized(self.face, size), text
            return
        for face, group in groupby(_SPACE.sub(" ", text), lambda character: face_for(character, self.face)):
            run = "".join(group)
            yield sized(face or self.face, size), run if face else ascii(run)[1:-1]

    def width(self, text: str) -> int:
        return sum(font.size(run)[0] for font, run in self._runs(text))

    def fitting(self, text: str, room: float) -> int:
        """How many of the text's characters fit."""
        text = text[:_LONGEST_LINE]
        if self.width(text) <= room:
            return len(text)
        return bisect_right(range(1, len(text)), room, key=lambda count: self.width(text[:count]))

    def squeezed(self, name: str, room: float) -> str:
        """A name less its middle, if it is too long: models of a family differ at the end."""
        name = name[:_LONGEST_LINE]
        shorter = (f"{name[: n // 3]}…{name[n // 3 - n :]}" for n in range(min(len(name), 150), 0, -1))
        return self.first_fit(chain([name], shorter), room)

    def first_fit(self, texts: Iterable[str], room: float) -> str:
        """For text with figures in it, which must be dropped whole: "18%" cut to "1" would be wrong."""
        return next((text for text in texts if self.width(text) <= room), "")

    def write(
        self, surface: pygame.Surface, text: str, x: float, y: float, align: float = 0, room: float = 1e4
    ) -> pygame.Rect:
        """One line, centred on `y`. It starts at `x` for an `align` of 0, and ends there for 1."""
        image = render(self, text[: _LONGEST_LINE + 1], round(room))
        box = image.get_rect(left=round(x - align * image.width), centery=round(y))
        surface.blit(image, box)
        return box


@lru_cache(maxsize=320)
def render(pen: Pen, text: str, room: int = 10_000) -> pygame.Surface:
    if pen.fitting(text, room) < len(text):
        text = text[: pen.fitting(text, room - pen.width("…"))].rstrip() + "…"
    main, edge = sized(pen.face, max(4, round(pen.size))), round(pen.edge)
    # A run of nothing but combining marks has no width, which pygame refuses to render.
    runs = [(font, run) for font, run in pen._runs(text) if font.size(run)[0]]
    size = (sum(font.size(run)[0] for font, run in runs) + 2 * edge, main.get_height() + 2 * edge)
    image = pygame.Surface(size, pygame.SRCALPHA)
    image.fill((*(INK if edge else pen.colour), 0))
    ring = [edge * 1j ** (turn / 4) for turn in range(16)] if edge else []
    for colour, offsets in ((INK, ring), (pen.colour, [0j])):
        x = edge
        for font, run in runs if offsets else ():
            part, y = font.render(run, True, colour), edge + main.get_ascent() - font.get_ascent()
            image.blits([(part, (x + round(at.real), y + round(at.imag))) for at in offsets])
            x += part.width
    return image


class Passage:
    """Paragraphs wrapped to a width, but only as far as anyone has read: a reply can be a megabyte."""

    def __init__(self, parts: Sequence[tuple[Pen, str]], room: int) -> None:
        self._total = sum(len(text) + 1 for _, text in parts)
        self._lines: list[tuple[Pen, str]] = []
        self._ends: list[int] = []
        self._rest = self._wrap(parts, room)

    @staticmethod
    def _wrap(parts: Sequence[tuple[Pen, str]], room: int) -> Iterator[tuple[Pen, str, int]]:
        before = 0
        for pen, text in parts:
            at = 0
            while at < len(text):
                line, newline, _ = text[at : at + _LONGEST_LINE].partition("\n")
                taken, line = len(line) + len(newline), line.removesuffix("\r")
                count = max(1, pen.fitting(line, room))
                if count < len(line):
                    taken = line.rfind(" ", count // 2, count + 1) + 1 or count
                    line = line[:taken].rstrip(" ")
                at += taken
                yield pen, line, before + at
            before += len(text) + 1

    def _more(self) -> bool:
        found = next(self._rest, None)
        if found:
            self._lines.append(found[:2])
            self._ends.append(found[2])
        return found is not None

    def clamp(self, first: int, count: int) -> int:
        """The nearest first line to `first` that leaves `count` lines to show."""
        while len(self._lines) <= first + count and self._more():
            pass
        return max(0, min(first, len(self._lines) - count))

    def lines(self, first: int, count: int) -> list[tuple[Pen, str]]:
        first = self.clamp(first, count)
        return self._lines[first : first + count]

    def shown(self, first: int, count: int) -> tuple[float, float] | None:
        """The part of the text that those lines hold, as shares of it. None if it is all of it."""
        first = self.clamp(first, count)
        if len(self._lines) <= count:
            return None
        start = self._ends[first - 1] / self._total if first else 0
        return start, 1 if first + count == len(self._lines) else self._ends[first + count - 1] / self._total

    def line_at(self, share: float) -> int:
        while (not self._ends or self._ends[-1] < share * self._total) and self._more():
            pass
        return bisect_right(self._ends, share * self._total)
