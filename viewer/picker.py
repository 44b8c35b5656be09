"""The screen that lists matches."""

from pathlib import Path

import pygame

from tokenbrawl.replays.frames import LogError
from tokenbrawl.replays.tournament.plan import is_tournament
from tokenbrawl.viewer.bracket import Bracket, Data
from tokenbrawl.viewer.catalogue import Catalogue, Entry, FolderCatalogue
from tokenbrawl.viewer.feed import Feed
from tokenbrawl.viewer.film import FPS
from tokenbrawl.viewer.following import FolderFollower
from tokenbrawl.viewer.fonts import BODY, BOLD, DISPLAY
from tokenbrawl.viewer.layout import unit_for
from tokenbrawl.viewer.paint import box, chip, coin
from tokenbrawl.viewer.replay import Branch, Replay
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import CARD, DIM, GOLD, LABELS, LINE, MARKS, PAGE, RAISED, SIDES, TEXT, WHITE
from tokenbrawl.viewer.window import Screen, Window

_TOP, _ROW, _BOTTOM = 78, 62, 38


def browse(window: Window, folder: Path, branch: Branch) -> Screen:
    """A tournament's bracket, or else the list of a folder's logs."""
    if not is_tournament(folder):
        return Picker(window, FolderCatalogue(folder), branch)

    def open_meeting(meeting: Data | None) -> str:
        if meeting is None:
            matches = FolderCatalogue(folder)
        elif meeting["folder"] and any((folder / meeting["folder"]).glob("*.tbr")):
            matches = FolderCatalogue(folder / meeting["folder"], " against ".join(meeting["entrants"]))
        else:
            return "That meeting has no matches."
        window.push(Picker(window, matches, branch))
        return ""

    return Bracket(window, FolderFollower(folder), open_meeting)


class Picker:
    def __init__(self, window: Window, catalogue: Catalogue, branch: Branch) -> None:
        self._window, self._catalogue, self._branch = window, catalogue, branch
        self.title = catalogue.title
        self._all = self.entries = catalogue.entries()
        self.filter = self.problem = ""
        self.selected = self.first = self._beats = 0
        self._u, self._rows = 1.0, 1

    def _sift(self) -> None:
        """The selection stays on its match, if that is still listed."""
        chosen = self.entries[self.selected].key if self.entries else None
        words = self.filter.casefold().split()
        self.entries = [e for e in self._all if all(word in e.label.casefold() for word in words)]
        index = next((n for n, entry in enumerate(self.entries) if entry.key == chosen), 0)
        if index != self.selected or self.first >= len(self.entries):
            self._select(index)

    def _select(self, index: int) -> None:
        self.selected = max(0, min(index, len(self.entries) - 1))
        self.first = min(max(self.first, self.selected - self._rows + 1), self.selected)

    def _open(self) -> None:
        try:
            if self.entries:
                feed = Feed(self._catalogue.open(self.entries[self.selected]))
                film = feed.opened()
                start = film.last if self._catalogue.live and not film.over else None
                self._window.push(Replay(self._window, feed, self._branch, start))
        except LogError as error:
            self.problem = str(error)

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN:
            self.problem = ""
            self._key(event)
        elif event.type == pygame.MOUSEWHEEL:
            self.first = max(0, min(self.first - event.y, len(self.entries) - self._rows))
        elif event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            row = int((event.pos[1] / self._u - _TOP) // _ROW)
            if 0 <= row < min(self._rows, len(self.entries) - self.first):
                self.selected = self.first + row
                if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                    self._open()

    def _key(self, event: pygame.Event) -> None:
        name, page, whole = pygame.key.name(event.key), self._rows, len(self.entries)
        steps = {"up": -1, "down": 1, "page up": -page, "page down": page, "home": -whole, "end": whole}
        if name in steps:
            self._select(self.selected + steps[name])
        elif name == "backspace" or (event.unicode and event.unicode.isprintable()):
            self.filter = self.filter[:-1] if name == "backspace" else self.filter + event.unicode
            self.first = 0
            self._sift()
            self._select(self.selected)
        elif event.repeated:
            return
        elif name in ("return", "enter"):
            self._open()
        elif name == "f11":
            self._window.toggle_full_screen()
        elif name == "escape" and self.filter:
            self.filter = ""
            self._sift()
        elif name == "escape":
            self._window.pop()

    def beat(self) -> bool:
        # A large folder is looked at less often, so that listing it takes a steady share of the time.
        self._beats += 1
        if self._beats < (10 if self._catalogue.live else FPS + len(self._all) // 10):
            return False
        self._beats, before, self._all = 0, self._all, self._catalogue.entries()
        self._sift()
        return before != self._all or self._catalogue.live

    def draw(self, surface: pygame.Surface) -> None:
        u = self._u = unit_for(surface.size)
        self._rows = max(1, int(surface.height / u - _TOP - _BOTTOM) // _ROW)
        surface.fill(PAGE)
        coin(surface, complex(42, 40) * u, 18 * u)
        left = Pen(DISPLAY, 38 * u, WHITE).write(surface, "TOKENBRAWL", 70 * u, 38 * u).right + 24 * u
        count = f"{len(self.entries):,} of {len(self._all):,}" if self.filter else f"{len(self._all):,}"
        heading = f"{count} match{'es' * (len(self._all) != 1)} in {self.title}"
        heading = f"{self.filter}_   {heading}" if self.filter else heading
        right = surface.width - 24 * u
        Pen(BOLD, 16 * u, GOLD if self.filter else DIM).write(
            surface, heading, right, 42 * u, 1, right - left
        )
        for row, entry in enumerate(self.entries[self.first : self.first + self._rows]):
            area = pygame.Rect(22 * u, (_TOP + row * _ROW) * u, surface.width - 44 * u, (_ROW - 6) * u)
            self._draw_row(surface, entry, area, self.first + row == self.selected)
        if len(self.entries) > self._rows:
            each = self._rows * _ROW * u / len(self.entries)
            thumb = (
                surface.width - 14 * u,
                _TOP * u + self.first * each,
                6 * u,
                max(16 * u, self._rows * each),
            )
            box(surface, DIM, pygame.Rect(thumb), 3 * u)
        problem = self.problem or self._catalogue.problem
        hint = problem or "Enter or a click opens a match. Type to filter. Esc goes back."
        pen = Pen(BODY, 14 * u, LABELS["blunder"][1] if problem else DIM)
        pen.write(surface, hint, 24 * u, surface.height - 22 * u, room=right - 24 * u)

    def _draw_row(self, surface: pygame.Surface, entry: Entry, area: pygame.Rect, selected: bool) -> None:
        u, row = self._u, self._catalogue.row(entry)
        box(surface, RAISED if selected else CARD, area, 8 * u)
        if selected:
            box(surface, TEXT, area, 8 * u, 1.5 * u)
        left, right, y = area.left + 14 * u, area.right - 14 * u, area.top + 18 * u
        small = Pen(BODY, max(10, 12.5 * u), DIM)
        room = small.write(surface, row.facts, right, y + 24 * u, 1, area.width / 2).left - left - 16 * u
        small.write(surface, entry.label, left, y + 24 * u, room=room)
        if not row.sides:
            Pen(BOLD, 15 * u, LABELS["blunder"][1]).write(surface, row.result, left, y, room=right - left)
            return
        result = Pen(BOLD, 15 * u, row.colour).write(surface, row.result, right, y, 1)
        column = (right - left - max(250 * u, result.width + 12 * u)) / len(row.sides)
        for side, (name, kind) in enumerate(row.sides):
            x = chip(surface, MARKS[side], left + side * column, y, 12 * u, SIDES[side]).right + 8 * u
            pen = Pen(DISPLAY, 22 * u, WHITE)
            x = pen.write(surface, pen.squeezed(name, column - 122 * u), x, y - 2 * u).right
            chip(surface, kind.upper(), x + 8 * u, y, 10.5 * u, LINE)

    def close(self) -> None:
        pass
