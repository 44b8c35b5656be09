"""A person's actions, as buttons with their keys and numbers."""

from collections.abc import Container
from math import ceil

import pygame

from tokenbrawl.sim.fighter.rules import ADVANCE, BLOCK, RETREAT, Rules
from tokenbrawl.viewer.fonts import BODY, DISPLAY
from tokenbrawl.viewer.paint import box, chip
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import CARD, DIM, LINE, RAISED, WHITE, Colour, mix

HEIGHT = 88
_MOVES = {ADVANCE: "one cell in", RETREAT: "one cell back", BLOCK: "guard"}
_TOP_ROW = range(pygame.KSCAN_1, pygame.KSCAN_0 + 1)
_KEYPAD = range(pygame.KSCAN_KP_1, pygame.KSCAN_KP_0 + 1)


class ActionBar:
    def __init__(self, rules: Rules, area: pygame.Rect, u: float) -> None:
        self._rules, self._u = rules, u
        pitch = (area.width - 11 * u) / len(rules.actions)
        self.buttons = {
            action: pygame.Rect(8 * u + n * pitch, area.top + 6 * u, pitch - 5 * u, area.height - 12 * u)
            for n, action in enumerate(rules.actions)
        }

    def action_for(self, event: pygame.Event) -> str | None:
        """Keys go by their place, since some layouts need Shift for digits."""
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            return next(
                (action for action, area in self.buttons.items() if area.collidepoint(event.pos)), None
            )
        actions = self._rules.actions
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
            for row, fact in enumerate(self._facts(action)):
                pen = Pen(BODY, max(9, 11 * u), DIM)
                fits = pen.first_fit((fact, fact.partition(",")[0]), area.width - 8 * u)
                pen.write(surface, fits, x, y + (21 + 14 * row) * u)

    def _facts(self, action: str) -> list[str]:
        if action in _MOVES:
            return [_MOVES[action]]
        attack = self._rules.attacks[action]
        turns = ceil(attack.frames / self._rules.interval)
        extras = {
            f"{attack.meter_cost} meter": attack.meter_cost,
            "beats block": attack.ignores_guard,
            f"chip {attack.chip}": attack.chip,
            f"{turns} turns": turns > 1,
        }
        return [
            f"reach {attack.reach}, damage {attack.damage}",
            f"{attack.startup}+{attack.active}+{attack.recovery} ticks",
            ", ".join(text for text, holds in extras.items() if holds),
        ]
