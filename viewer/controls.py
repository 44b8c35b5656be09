"""The replay's controls by name: their keys, and the help that lists them."""

from collections.abc import Set
from typing import NamedTuple

import pygame

from tokenbrawl.viewer.film import Film
from tokenbrawl.viewer.fonts import BODY, DISPLAY
from tokenbrawl.viewer.kit import OVERLAYS
from tokenbrawl.viewer.paint import box, chip, veil
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import CARD, DIM, LINE, TEXT, WHITE


class Control(NamedTuple):
    """`keys` maps pygame's name of a key, or a typed character, to a command."""

    label: str
    help: str
    keys: dict[str, str]


CONTROLS = (
    Control("Space", "Play or pause", {"space": "pause"}),
    Control("←  →", "One decision back or forward", {"left": "back", "right": "forward"}),
    Control(",  .", "One frame back or forward", {",": "frame back", ".": "frame forward"}),
    Control("Home  End", "The start, the end", {"home": "start", "end": "end"}),
    Control("-  +", "Speed, from 0.25x to 8x", {"-": "slower", "+": "faster", "=": "faster"}),
    Control("R", "Reading mode: pause on each decision", {"r": "reading"}),
    Control("N  P", "Next or previous blunder", {"n": "next blunder", "p": "previous blunder"}),
    Control("W", "Each side's worst decision, then the rest", {"w": "worst"}),
    Control("I", "The next thought that an instinct bought", {"i": "next thought"}),
    Control("↑  ↓", "Scroll the replies", {"up": "scroll up", "down": "scroll down"}),
    Control("PgUp  PgDn", "Scroll by a page", {"page up": "page up", "page down": "page down"}),
    Control("T", "Tall replies, over the stage", {"t": "tall"}),
    Control("O", "What each option gives away", {"o": "options"}),
    Control("M", "Frame meter", {"m": "meter"}),
    Control("D", "Reach: the distance of each attack", {"d": "reach"}),
    Control("A  B", "Take over that side from this decision", {"a": "take A", "b": "take B"}),
    Control("F  F11", "Full screen", {"f": "full screen", "f11": "full screen"}),
    Control("H  ?", "This help", {"h": "help", "?": "help", "f1": "help"}),
    Control("Esc  Q", "Go back; quit", {"escape": "leave", "q": "quit"}),
)
_MOVING = Control("1  2  3", "Make that move, or click it", {})
_COMMANDS = {key: command for control in CONTROLS for key, command in control.keys.items()}
REPEATING = (
    "back",
    "forward",
    "frame back",
    "frame forward",
    "scroll up",
    "scroll down",
    "page up",
    "page down",
)
"""The commands that a held key repeats."""
_HINDSIGHT = {"next blunder", "previous blunder", "worst", "options"}
_OF_REPLIES = {"next thought", "reading", "tall", "scroll up", "scroll down", "page up", "page down"}


def withheld(film: Film, blind: bool) -> set[str]:
    """The commands that mean nothing in this match, or would give away what it hides."""
    commands = set(OVERLAYS) - set(film.kit.overlays)
    if len(film.sides) == 1:
        commands |= {"take A", "take B"}
    if not any(info["pacing"] == "ask" and film.metered(side) for side, info in enumerate(film.sides)):
        commands.add("next thought")
    return commands | _HINDSIGHT | _OF_REPLIES if blind else commands


def command_for(event: pygame.Event) -> str | None:
    if event.mod & (pygame.KMOD_LCTRL | pygame.KMOD_LALT | pygame.KMOD_GUI):
        return None
    return _COMMANDS.get(event.unicode) or _COMMANDS.get(pygame.key.name(event.key))


def draw_help(surface: pygame.Surface, u: float, without: Set[str], blind: bool, playing: bool) -> None:
    controls = [_MOVING] * playing + [c for c in CONTROLS if without.isdisjoint(c.keys.values())]
    rows = (len(controls) + 1) // 2
    card = pygame.Rect(0, 0, 940 * u, (140 + 34 * rows) * u).move_to(center=surface.get_rect().center)
    veil(surface, surface.get_rect(), 0.72)
    box(surface, CARD, card, 12 * u)
    box(surface, LINE, card, 12 * u, 1.5 * u)
    Pen(DISPLAY, 32 * u, WHITE).write(surface, "CONTROLS", card.left + 32 * u, card.top + 40 * u)
    for n, control in enumerate(controls):
        x, y = card.left + (32 + 450 * (n // rows)) * u, card.top + (92 + 34 * (n % rows)) * u
        left = x
        for key in control.label.split():
            left = chip(surface, key, left, y, 14 * u, TEXT).right + 5 * u
        Pen(BODY, 15 * u).write(surface, control.help, x + 122 * u, y)
    note = "Click or drag the timeline. The wheel scrolls a reply. Win chance and grades assume best play."
    note = "Grades and the timeline appear when the match is over." if blind else note
    Pen(BODY, 14 * u, DIM).write(surface, note, card.left + 32 * u, card.bottom - 32 * u)
