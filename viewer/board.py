"""The picture of a frame: the fight, both replies and the timeline. Windows and exports share it."""

from dataclasses import dataclass

import pygame

from tokenbrawl.viewer.fighter.scene import Scene
from tokenbrawl.viewer.film import Film
from tokenbrawl.viewer.layout import arrange
from tokenbrawl.viewer.panels import Panel
from tokenbrawl.viewer.theme import PAGE
from tokenbrawl.viewer.timeline import Timeline


@dataclass
class View:
    """What is switched on."""

    meter: bool = False
    reach: bool = False
    options: bool = False
    tall: bool = False
    secret: bool = False
    """A person is playing, and must not read the opponent's plans."""


class Board:
    """For one size of picture. It leaves a footer of so many layout units to its caller."""

    def __init__(self, film: Film, size: tuple[int, int], footer: float, tall: bool = False) -> None:
        self.film, self.made_for = film, (film, size, footer, tall)
        self.layout = layout = arrange(size, footer, tall)
        self._scene = None if tall else Scene(film, layout.stage.size, layout.u)
        self.panels = [Panel(film, side, area, layout.u) for side, area in enumerate(layout.panels)]
        self.timeline = Timeline(film, layout.timeline, layout.u)

    def draw(self, surface: pygame.Surface, frame: int, view: View) -> None:
        stage = self.layout.stage
        surface.fill(PAGE, (0, stage.bottom if self._scene else 0, *surface.size))
        if self._scene:
            self._scene.draw(surface.subsurface(stage), frame, view.meter, view.reach)
        for panel in self.panels:
            panel.draw(surface, self.film.decision(frame), view.options, view.secret)
        self.timeline.draw(surface, frame)
