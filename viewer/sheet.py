"""Drawing in a scene's own units, and the smooth outlined figures that are made from them."""

from cmath import rect
from collections.abc import Callable, Sequence
from math import tau

import pygame

from tokenbrawl.viewer import paint
from tokenbrawl.viewer.text import Passage, Pen
from tokenbrawl.viewer.theme import INK, Colour

Area = tuple[float, float, float, float]
"""Left, top, width and height."""
Outline = Sequence[complex]


def oval(centre: complex, across: float, down: float, turn: float = 0) -> list[complex]:
    ring = (rect(1, n * tau / 36) for n in range(36))
    return [centre + complex(p.real * across, p.imag * down) * rect(1, turn) for p in ring]


def capsule(a: complex, b: complex, radius: float, end_radius: float | None = None) -> list[complex]:
    along = (b - a) / abs(b - a)
    cap = [along * rect(1, tau * (n / 20 - 0.25)) for n in range(11)]
    return [b + p * (end_radius or radius) for p in cap] + [a - p * radius for p in cap]


def rounded(*corners: complex) -> list[complex]:
    """A smooth outline inside its corners. One that is given twice stays sharp."""
    points = list(corners)
    for _ in range(3):
        sides = zip(points, points[1:] + points[:1], strict=True)
        points = [a + (b - a) * share for a, b in sides for share in (0.25, 0.75)]
    return points


class Sheet:
    """A surface with an origin and a scale. Every length, a pen's included, is in the sheet's units."""

    def __init__(self, surface: pygame.Surface, origin: complex, scale: float) -> None:
        self.surface, self._origin, self.scale = surface, origin, scale

    def at(self, point: complex) -> complex:
        return self._origin + point * self.scale

    def _rect(self, area: Area) -> pygame.Rect:
        start, stop = self.at(complex(*area[:2])), self.at(complex(area[0] + area[2], area[1] + area[3]))
        left, top = round(start.real), round(start.imag)
        return pygame.Rect(left, top, round(stop.real) - left, round(stop.imag) - top)

    def _pen(self, pen: Pen) -> Pen:
        return pen._replace(size=pen.size * self.scale, edge=pen.edge * self.scale)

    def box(self, colour: Colour, area: Area, radius: float = 7, edge: float = 0) -> None:
        paint.box(self.surface, colour, self._rect(area), radius * self.scale, edge * self.scale)

    def bar(self, colour: Colour, area: Area, share: float) -> None:
        self.box(INK, area, 4)
        if share > 0:
            self.box(colour, (area[0] + 2, area[1] + 2, (area[2] - 4) * min(1, share), area[3] - 4), 3)

    def disc(self, colour: Colour, centre: complex, radius: float, ring: float = 0) -> None:
        paint.disc(self.surface, colour, self.at(centre), radius * self.scale, ring * self.scale)

    def coin(self, centre: complex, radius: float, colour: Colour) -> None:
        paint.coin(self.surface, self.at(centre), radius * self.scale, colour)

    def line(self, colour: Colour, a: complex, b: complex, width: float) -> None:
        paint.stroke(self.surface, colour, self.at(a), self.at(b), width * self.scale)

    def shape(self, colour: Colour, points: Outline, edge: float = 0) -> None:
        """With a dark outline of the width `edge` around it."""
        for a, b in zip(points, [*points[1:], points[0]], strict=True) if edge else ():
            self.line(INK, a, b, 2 * edge)
            self.disc(INK, a, edge - 0.5 / self.scale)
        paint.shape(self.surface, colour, map(self.at, points))

    def width(self, pen: Pen, text: str) -> float:
        return self._pen(pen).width(text) / self.scale

    def squeezed(self, pen: Pen, name: str, room: float) -> str:
        return self._pen(pen).squeezed(name, room * self.scale)

    def write(self, pen: Pen, text: str, at: complex, align: float = 0, room: float = 2e3) -> float:
        """As `Pen.write`. Returns the width."""
        box = self._pen(pen).write(self.surface, text, *paint.xy(self.at(at)), align, room * self.scale)
        return box.width / self.scale

    def wrapped(self, pen: Pen, text: str, room: float) -> list[str]:
        return [line for _, line in Passage([(self._pen(pen), text)], int(room * self.scale)).lines(0, 40)]

    def chip(self, text: str, at: complex, size: float, fill: Colour, align: float = 0.5) -> float:
        box = paint.chip(self.surface, text, *paint.xy(self.at(at)), size * self.scale, fill, align)
        return box.width / self.scale

    def put(self, image: pygame.Surface, centre: complex, degrees: float = 0) -> None:
        image = pygame.transform.rotozoom(image, degrees, 1) if degrees else image
        self.surface.blit(image, image.get_rect(center=paint.xy(self.at(centre))))


def figure(draw: Callable[[Sheet], None], reach: float, scale: float, mirrored: bool) -> pygame.Surface:
    """What `draw` draws within `reach` of its origin, on a clear ground. It is drawn large, to be smooth."""
    size = max(2, round(2 * reach * scale))
    large = size * max(2, min(6, 500 // size))
    image = pygame.Surface((large, large), pygame.SRCALPHA)
    image.fill((*INK, 0))
    draw(Sheet(image, (1 + 1j) * large / 2, large / 2 / reach))
    return pygame.transform.flip(pygame.transform.smoothscale(image, (size, size)), mirrored, False)
