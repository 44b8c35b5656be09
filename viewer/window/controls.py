"""The keyboard controls of a replay, and the help card that lists them."""

from collections.abc import Set
from typing import NamedTuple

import pygame

from tokenbrawl.sim.games.fighter.game import Fighter
from tokenbrawl.viewer.drawing.fonts import BODY, DISPLAY
from tokenbrawl.viewer.drawing.paint import box, chip, darken
from tokenbrawl.viewer.drawing.text import TextStyle
from tokenbrawl.viewer.drawing.theme import CARD, DIM, LINE, TEXT, WHITE
from tokenbrawl.viewer.games.find_view import view_of
from tokenbrawl.viewer.games.game_view import OVERLAYS
from tokenbrawl.viewer.replay.match_frames import MatchFrames
from tokenbrawl.viewer.replay.reply_text import can_buy_thoughts


class Control(NamedTuple):
    """One line of the help card: the keyboard keys as they are shown (`label`), and what they do (`help`).

    `keys` maps pygame's name for each keyboard key, or the character that it types, to a command.
    """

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
    Control("C", "Thoughts not bought, the costliest first", {"c": "missed thought"}),
    Control("↑  ↓", "Scroll the replies", {"up": "scroll up", "down": "scroll down"}),
    Control("PgUp  PgDn", "Scroll by a page", {"page up": "page up", "page down": "page down"}),
    Control("T", "Tall replies, over the stage", {"t": "tall"}),
    Control("O", "What each option gives away", {"o": "options"}),
    Control("M", "Frame meter", {"m": "meter"}),
    Control("D", "Reach: the distance of each attack", {"d": "reach"}),
    Control("S", "Sound on or off", {"s": "sound"}),
    Control("G", "While you play: get a hint from the solver", {"g": "hint"}),
    Control("A  B", "Take over that side from this decision", {"a": "take A", "b": "take B"}),
    Control("F  F11", "Full screen", {"f": "full screen", "f11": "full screen"}),
    Control("H  ?", "This help", {"h": "help", "?": "help", "f1": "help"}),
    Control("Esc  Q", "Go back; quit", {"escape": "leave", "q": "quit"}),
)
_MOVE_KEYS = Control("1  2  3", "Make that move, or click it", {})
COMMANDS = {key: command for control in CONTROLS for key, command in control.keys.items()}
_SCROLLING = ("scroll up", "scroll down", "page up", "page down")
REPEATING = ("back", "forward", "frame back", "frame forward", *_SCROLLING)
"""The commands that a held key repeats."""
_GRADE_COMMANDS = {"next blunder", "previous blunder", "worst", "options"}
_REPLY_COMMANDS = {"next thought", "reading", "tall", *_SCROLLING}
_NOTES = (
    "Click or drag the timeline. It shows the win chance under best play, with A's tokens and errors above "
    "and B's below.",
    "Bars of tokens are gold. A thought's is green if it helped, red if it did harm, grey if wasted, and "
    "empty if it was missed.",
    "?? marks a blunder, ? a mistake, and a small dot an inaccuracy. A pink line is Reflex Mode. "
    "The wheel scrolls a reply.",
)


def unavailable(frames: MatchFrames, concealed: bool) -> set[str]:
    """Return the commands that do not apply to this match, or that would reveal what is `concealed`."""
    commands = set(OVERLAYS) - set(view_of(frames.game.name).overlays)
    if not isinstance(frames.game, Fighter):
        commands.add("sound")
    if len(frames.sides) == 1:
        commands |= {"take A", "take B"}
    if not any(can_buy_thoughts(frames, side) for side in range(len(frames.sides))):
        commands.add("next thought")
    if frames.over or not any("hints" in side for side in frames.sides):
        commands.add("hint")
    if not (frames.log.audits or frames.audit_problem):
        commands.add("missed thought")
    return commands | _GRADE_COMMANDS | _REPLY_COMMANDS if concealed else commands


def command_for(event: pygame.Event) -> str | None:
    """Return the command for a key press. It is None for an unbound key or a system shortcut."""
    if event.mod & (pygame.KMOD_LCTRL | pygame.KMOD_LALT | pygame.KMOD_GUI):
        return None
    return COMMANDS.get(event.unicode) or COMMANDS.get(pygame.key.name(event.key))


def draw_help(
    surface: pygame.Surface, u: float, unavailable: Set[str], concealed: bool, playing: bool
) -> None:
    """Draw the help card over the picture, leaving out the controls whose commands are `unavailable`.

    If a person is `playing`, the card also lists the keys that make a move. If `concealed`, the match has
    information that is still hidden, and the card says that grades will appear once it is over.
    """
    listed = (_MOVE_KEYS, *CONTROLS) if playing else CONTROLS
    controls = [control for control in listed if unavailable.isdisjoint(control.keys.values())]
    rows = (len(controls) + 1) // 2
    notes = ("Grades and the timeline appear when the match is over.",) if concealed else _NOTES
    height = 118 + 34 * rows + 22 * len(notes)
    card = pygame.Rect(0, 0, 940 * u, height * u).move_to(center=surface.get_rect().center)
    darken(surface, 0.72)
    box(surface, CARD, card, 12 * u)
    box(surface, LINE, card, 12 * u, 1.5 * u)
    TextStyle(DISPLAY, 32 * u, WHITE).write(surface, "CONTROLS", card.left + 32 * u, card.top + 40 * u)
    for n, control in enumerate(controls):
        x, y = card.left + (32 + 450 * (n // rows)) * u, card.top + (92 + 34 * (n % rows)) * u
        left = x
        for key in control.label.split():
            left = chip(surface, key, left, y, 14 * u, TEXT).right + 5 * u
        TextStyle(BODY, 15 * u).write(surface, control.help, x + 122 * u, y)
    for n, note in enumerate(reversed(notes)):
        TextStyle(BODY, 14 * u, DIM).write(surface, note, card.left + 32 * u, card.bottom - (32 + 22 * n) * u)
