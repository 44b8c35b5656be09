"""A person's actions, as buttons with their keys and numbers."""

from collections.abc import Container, Sequence

import pygame

from tokenbrawl.viewer.fonts import BODY, DISPLAY
from tokenbrawl.viewer.kit import Choice
from tokenbrawl.viewer.paint import box, chip
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import CARD, DIM, LINE, RAISED, WHITE, Colour, mix

HEIGHT = 88
_WIDEST = 330
_TOP_ROW = range(pygame.KSCAN_1, pygame.KSCAN_0 + 1)
_KEYPAD = range(pygame.KSCAN_KP_1, pygame.KSCAN_KP_0 + 1)


class ActionBar:
    def __init__(self, choices: Sequence[Choice], area: pygame.Rect, u: float) -> None:
        self.choices, self._u = {choice.action: choice for choice in choices}, u
        pitch = min(_WIDEST * u, (area.width - 11 * u) / max(1, len(choices)))
        left = area.centerx + 2.5 * u - pitch * len(choices) / 2
        self.buttons = {
            action: pygame.Rect(left + n * pitch, area.top + 6 * u, pitch - 5 * u, area.height - 12 * u)
            for n, action in enumerate(self.choices)
        }

    def action_for(self, event: pygame.Event) -> str | None:
        """Keys go by their place, since some layouts need Shift for digits."""
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            return next(
                (action for action, area in self.buttons.items() if area.collidepoint(event.pos)), None
            )
        actions = list(self.choices)
        if event.type == pygame.KEYDOWN and not event.repeated:
            for keys in (_TOP_ROW, _KEYPAD):
                if event.scancode in keys:
                    shifted = len(actions) > 10 and event.mod & pygame.KMOD_SHIFT
                    number = keys.index(event.scancode) + (10 if shifted else 0)
                    return actions[number] if number < len(actions) else None
        return None

    def draw(
        self, surface: pygame.Surface, legal: Container[str], mouse: tuple[int, int], colour: Colour
    ) -> None:
        u = self._u
        for n, (action, area) in enumerate(self.buttons.items()):
            on = action in legal
            box(surface, (LINE if area.collidepoint(mouse) else RAISED) if on else CARD, area, 6 * u)
            key, x, y = f"{'↑' * (n > 9)}{(n + 1) % 10}", area.left + 6 * u, area.top + 15 * u
            start = chip(surface, key, x, y, 11 * u, colour if on else LINE).right + 5 * u
            pen = Pen(DISPLAY, (19 if area.width > 100 * u else 14) * u, WHITE if on else mix(DIM, CARD, 0.3))
            pen.write(surface, action.upper(), start, y - u, room=area.right - start - 2 * u)
            for row, fact in enumerate(self.choices[action].facts):
                pen = Pen(BODY, max(9, (13 if area.width > 250 * u else 11) * u), DIM)
                fits = pen.first_fit((fact, fact.partition(",")[0]), area.width - 8 * u)
                pen.write(surface, fits, x, y + (21 + 14 * row) * u)
