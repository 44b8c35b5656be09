"""The screen that shows a tournament: its standings beside its rounds."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import pygame

from tokenbrawl.replays.tournament.sentences import headline
from tokenbrawl.viewer.fonts import BODY, BOLD, DISPLAY
from tokenbrawl.viewer.layout import unit_for
from tokenbrawl.viewer.paint import box, chip, coin
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import CARD, DIM, GOLD, LABELS, LINE, PAGE, RAISED, TEXT, WHITE
from tokenbrawl.viewer.window import Window

_TOP, _BOTTOM, _TABLE, _ROW = 92, 40, 400, 30
_CARD, _COLUMN, _PITCH, _HEADING = (186, 54), 210, 64, 28
_STEPS = {"left": -1, "right": 1, "up": -1j, "down": 1j}
Data = Mapping[str, Any]


class Follower(Protocol):
    title: str

    @property
    def problem(self) -> str: ...

    @property
    def latest(self) -> Data | None: ...

    def close(self) -> None: ...


class Card(NamedTuple):
    """`area` is in layout units, on a sheet that scrolls. `feeds` is where its winner goes."""

    meeting: Data
    area: pygame.Rect
    heading: tuple[str, int] | None
    feeds: tuple[int, int] | None


def lay_out(data: Data, columns: int) -> Iterator[Card]:
    """A knockout has a band for each bracket. Other rounds wrap, so many to a band."""
    knockout, rounds, top = data["format"].endswith("elimination"), data["rounds"], 0
    if knockout:
        bands = [[drawn for drawn in rounds if drawn["losers"] == losers] for losers in (False, True)]
    else:
        bands = [rounds[start : start + columns] for start in range(0, len(rounds), columns)]
    for band in bands:
        tallest = max((len(drawn["meetings"]) for drawn in band), default=0)

        def middle(row: int, of: int, top: int = top, tallest: int = tallest) -> int:
            return round(top + _HEADING + _PITCH * (row + 0.5) * (tallest / of if knockout else 1))

        for column, drawn in enumerate(band):
            count = len(drawn["meetings"])
            later = len(band[column + 1]["meetings"]) if knockout and band[column + 1 :] else 0
            for row, meeting in enumerate(drawn["meetings"]):
                area = pygame.Rect(column * _COLUMN, middle(row, count) - _CARD[1] // 2, *_CARD)
                feeds = ((column + 1) * _COLUMN, middle(row * later // count, later)) if later else None
                yield Card(meeting, area, None if row else (drawn["name"], top), feeds)
        top += 2 * _HEADING + _PITCH * tallest


class Bracket:
    """`open_meeting` is given a meeting's JSON, or None for all. It returns why it cannot, if so."""

    def __init__(
        self, window: Window, follower: Follower, open_meeting: Callable[[Data | None], str]
    ) -> None:
        self._window, self._follower, self._open_meeting = window, follower, open_meeting
        self.title, self.notice = follower.title, ""
        self.data: Data | None = None
        self.cards: list[Card] = []
        self.selected = self.first_row = self._columns = 0
        self._problem, self._mouse, self._u = "", (0, 0), 1.0
        self._sheet = pygame.Rect(0, 0, 1, 1)
        """The part of the sheet that is in view."""

    def beat(self) -> bool:
        latest, problem = self._follower.latest, self._follower.problem
        columns = max(1, (self._sheet.width + _COLUMN - _CARD[0]) // _COLUMN)
        if latest is self.data and (problem, columns) == (self._problem, self._columns):
            return False
        self.data, self._problem, self._columns = latest, problem, columns
        self.cards = list(lay_out(latest, columns)) if latest else []
        self.selected = max(0, min(self.selected, len(self.cards) - 1))
        return True

    def on_screen(self, area: pygame.Rect) -> pygame.Rect:
        x, y, u = area.x - self._sheet.x + _TABLE + 44, area.y - self._sheet.y + _TOP, self._u
        return pygame.Rect(x * u, y * u, area.width * u, area.height * u)

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN:
            self._key(pygame.key.name(event.key), event.repeated)
        elif event.type == pygame.MOUSEWHEEL and self._mouse[0] < _TABLE * self._u:
            self.first_row -= event.y
        elif event.type == pygame.MOUSEWHEEL:
            tall = any(card.area.bottom > self._sheet.height for card in self.cards)
            sideways = not tall or pygame.key.get_mods() & pygame.KMOD_SHIFT
            self._sheet.move_ip(60 * (event.x - event.y * bool(sideways)), 0 if sideways else -60 * event.y)
        elif event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            self._mouse = event.pos
            for number in pygame.Rect(event.pos, (1, 1)).collidelistall(
                [self.on_screen(c.area) for c in self.cards]
            ):
                if self.on_screen(self._sheet).collidepoint(event.pos):
                    self.selected = number
                    if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                        self._key("return", False)

    def _key(self, name: str, repeated: bool) -> None:
        self.notice = ""
        if name in _STEPS and self.cards:
            self._move(_STEPS[name])
        elif name in ("page up", "page down"):
            self.first_row += 10 if name == "page down" else -10
        elif repeated:
            return
        elif name in ("return", "enter") and self.cards:
            self.notice = self._open_meeting(self.cards[self.selected].meeting)
        elif name == "l":
            self.notice = self._open_meeting(None)
        elif name in ("f", "f11"):
            self._window.toggle_full_screen()
        elif name in ("escape", "q"):
            self._window.pop()

    def _move(self, way: complex) -> None:
        here = complex(*self.cards[self.selected].area.center)
        offsets = [
            ((complex(*card.area.center) - here) / way, number) for number, card in enumerate(self.cards)
        ]
        ahead = [
            (offset.real + 3 * abs(offset.imag), number) for offset, number in offsets if offset.real > 20
        ]
        self.selected = min(ahead, default=(0, self.selected))[1]
        wanted, sheet = self.cards[self.selected].area.inflate(8, 2 * _HEADING + 16), self._sheet
        sheet.x = min(max(sheet.x, wanted.right - sheet.width), wanted.left)
        sheet.y = min(max(sheet.y, wanted.bottom - sheet.height), wanted.top)

    def draw(self, surface: pygame.Surface) -> None:
        u = self._u = unit_for(surface.size)
        room, sheet = surface.width - 96 * u, self._sheet
        surface.fill(PAGE)
        coin(surface, complex(42, 42) * u, 18 * u)
        Pen(DISPLAY, 32 * u, WHITE).write(surface, self.title, 72 * u, 30 * u, room=room)
        lead = headline(self.data) if self.data else "Reading the logs…"
        Pen(BOLD, 15 * u, GOLD).write(surface, lead, 74 * u, 62 * u, room=room)
        trouble = self.notice or self._problem
        hint = trouble or "Arrows or the wheel move. Enter or a click opens a meeting; L lists all matches."
        pen = Pen(BODY, 14 * u, LABELS["blunder"][1] if trouble else DIM)
        pen.write(surface, hint, 24 * u, surface.height - 20 * u, room=room + 48 * u)
        sheet.size = (int(surface.width / u) - _TABLE - 56, int(surface.height / u) - _TOP - _BOTTOM)
        if self.data is None:
            return
        whole = self.cards[0].area.unionall([card.area for card in self.cards])
        sheet.x = max(0, min(sheet.x, whole.right + 4 - sheet.width))
        sheet.y = max(0, min(sheet.y, whole.bottom + 4 - sheet.height))
        self._table(surface, self.data["standings"])
        view = self.on_screen(sheet)
        surface.set_clip(view)
        for number, card in enumerate(self.cards):
            if sheet.inflate(2 * _COLUMN, 8 * sheet.height).colliderect(card.area):
                self._card(surface, card, number == self.selected)
        surface.set_clip(None)
        if whole.right > sheet.width:
            x, length = (view.width * n / (whole.right + 4) for n in (sheet.x, sheet.width))
            box(
                surface, LINE, pygame.Rect(view.x + x, view.bottom + 2 * u, max(length, 16 * u), 5 * u), 2 * u
            )
        if whole.bottom > sheet.height:
            y, length = (view.height * n / (whole.bottom + 4) for n in (sheet.y, sheet.height))
            box(surface, LINE, pygame.Rect(view.right + 3 * u, view.y + y, 5 * u, max(length, 16 * u)), 2 * u)

    def _table(self, surface: pygame.Surface, standings: list[Data]) -> None:
        u, rows = self._u, min(len(standings), (self._sheet.height - 40) // _ROW)
        self.first_row = max(0, min(self.first_row, len(standings) - rows))
        box(surface, CARD, pygame.Rect(22 * u, _TOP * u, _TABLE * u, (40 + rows * _ROW) * u), 8 * u)
        small, plain, y = Pen(BODY, max(9, 11.5 * u), DIM), Pen(BODY, max(10, 13 * u)), (_TOP + 18) * u
        shown = f" {self.first_row + 1} to {self.first_row + rows} of {len(standings)}" * (
            rows < len(standings)
        )
        small.write(surface, f"Standings{shown}", 34 * u, y)
        small.write(surface, "W-D-L", 316 * u, y, 1)
        small.write(surface, "Rating", 410 * u, y, 1)
        for row in standings[self.first_row : self.first_row + rows]:
            y += _ROW * u
            plain.inked(DIM).write(surface, str(row["rank"]), 52 * u, y, 1)
            right = plain.write(surface, "{wins}-{draws}-{losses}".format_map(row), 316 * u, y, 1).left
            name = Pen(BOLD, plain.size, WHITE)
            x = name.write(surface, name.squeezed(row["name"], right - 134 * u), 60 * u, y).right
            chip(surface, row["kind"].upper(), x + 6 * u, y, 9 * u, RAISED)
            if row["rated_in"] != "main":
                small.write(surface, "self-reported", 410 * u, y, 1)
            elif row["rating"] is not None:
                x = small.write(surface, f" ±{(row['high'] - row['low']) / 2:.0f}", 410 * u, y, 1).left
                plain.write(surface, f"{row['rating']:.0f}", x, y, 1)

    def _card(self, surface: pygame.Surface, card: Card, selected: bool) -> None:
        u, meeting, area = self._u, card.meeting, self.on_screen(card.area)
        if card.heading:
            at = self.on_screen(pygame.Rect(card.area.x + 2, card.heading[1] + 14, 0, 0))
            Pen(DISPLAY, 18 * u, DIM).write(surface, card.heading[0].upper(), at.x, at.y)
        if card.feeds:
            end = self.on_screen(pygame.Rect(card.feeds, (0, 0)))
            bend = (area.right + end.x) / 2
            path = (area.midright, (bend, area.centery), (bend, end.y), end.topleft)
            pygame.draw.lines(surface, LINE, False, path, max(1, round(2 * u)))
        box(surface, RAISED if selected else CARD, area, 7 * u)
        if selected:
            box(surface, TEXT, area, 7 * u, 1.5 * u)
        if meeting["points"] and not meeting["finished"]:
            chip(surface, "NOT FINISHED", area.right - 30 * u, area.top, 8.5 * u, GOLD, 1)
        for side, name in enumerate(meeting["entrants"]):
            y, won = area.top + (15 + 24 * side) * u, name is not None and name == meeting["winner"]
            colour = GOLD if won else DIM if meeting["winner"] or name is None else TEXT
            pen, right = Pen(BOLD if won else BODY, max(10, 13.5 * u), colour), area.right - 10 * u
            if meeting["points"]:
                right = pen.write(surface, f"{meeting['points'][side]:.10g}", right, y, 1).left - 8 * u
            text = name or ("bye" if meeting["byes"][side] else "to be decided")
            pen.write(surface, pen.squeezed(text, right - area.left - 10 * u), area.left + 10 * u, y)

    def close(self) -> None:
        self._follower.close()
