"""The picture of a frame: the scene, the replies and the timeline. Windows and exports share it."""

import pygame

from tokenbrawl.viewer.briefing import Briefing
from tokenbrawl.viewer.film import Film
from tokenbrawl.viewer.fonts import BOLD, DISPLAY
from tokenbrawl.viewer.kit import View
from tokenbrawl.viewer.layout import arrange
from tokenbrawl.viewer.paint import box, chip
from tokenbrawl.viewer.panels import Panel
from tokenbrawl.viewer.text import Passage, Pen
from tokenbrawl.viewer.theme import INK, LINE, PAGE, SIDES, TEXT
from tokenbrawl.viewer.timeline import Timeline


class Board:
    """For one size of picture. It leaves a footer of so many layout units to its caller."""

    def __init__(self, film: Film, size: tuple[int, int], footer: float, view: View) -> None:
        self.film, self.blind = film, film.blind(view.secret)
        self.made_for = (film, size, footer, view.tall, self.blind)
        self.layout = layout = arrange(size, footer, len(film.sides), view.tall, self.blind)
        u, areas = layout.u, layout.panels
        self._scene = None if view.tall else film.kit.scene(film, layout.stage.size, u)
        self._briefing = Briefing(film, areas[0].unionall(areas), u) if self.blind else None
        self.panels = [] if self.blind else [Panel(film, side, area, u) for side, area in enumerate(areas)]
        # A person has no words of their own to read, so their panel can hold the rules.
        people = (area for area, side in zip(areas, film.sides, strict=True) if side["kind"] == "person")
        self._cribs = [Briefing(film, area, u, False) for area in people if film.kit.rules and not self.blind]
        self.timeline = Timeline(film, layout.timeline, u)

    def draw(self, surface: pygame.Surface, frame: int, view: View, notice: str = "") -> None:
        stage = self.layout.stage
        surface.fill(PAGE, (0, stage.bottom if self._scene else 0, *surface.size))
        if self._scene:
            self._scene.draw(surface.subsurface(stage), frame, view, bool(notice))
        else:
            self._names(surface)
        for panel in self.panels:
            panel.draw(surface, self.film.decision(frame), view.options, view.secret)
        for crib in self._cribs if view.secret else ():
            crib.draw(surface, frame)
        if self._briefing:
            self._briefing.draw(surface, frame)
        else:
            self.timeline.draw(surface, frame)
        if notice:
            self._notice(surface, notice, self._scene.free_row(frame, view) if self._scene else None)

    def _names(self, surface: pygame.Surface) -> None:
        u = self.layout.u
        for side, (info, area) in enumerate(zip(self.film.sides, self.layout.panels, strict=True)):
            pen, y = Pen(DISPLAY, 23 * u, SIDES[side]), area.top / 2
            x = pen.write(
                surface, info["name"], area.left + 14 * u, y - 2 * u, room=area.width - 110 * u
            ).right
            chip(surface, info["kind"].upper(), x + 8 * u, y, 10.5 * u, LINE)

    def _notice(self, surface: pygame.Surface, text: str, y: float | None) -> None:
        """A long one takes more lines, upward."""
        u, pen = self.layout.u, Pen(BOLD, 13 * self.layout.u, INK)
        y = self.layout.timeline.top - 26 * u if y is None else y
        lines = [line for _, line in Passage([(pen, text)], round(surface.width - 70 * u)).lines(0, 4)]
        area = pygame.Rect(0, 0, max(map(pen.width, lines)) + 26 * u, (5 + 18 * len(lines)) * u)
        box(surface, TEXT, area.move_to(midbottom=(surface.width / 2, y + 11.5 * u)), 11 * u)
        for row, line in enumerate(reversed(lines)):
            pen.write(surface, line, surface.width / 2, y - 18 * row * u, 0.5)
