"""One side's reply to a decision: its price, its grade and its words."""

from math import ceil

import pygame

from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import SEALED
from tokenbrawl.sim.bank import TWO_PHASES
from tokenbrawl.sim.ruling import Ruling
from tokenbrawl.viewer.film import Film
from tokenbrawl.viewer.fonts import BODY, BOLD, DISPLAY
from tokenbrawl.viewer.paint import box, canvas, chip, coin
from tokenbrawl.viewer.phases import draw_row
from tokenbrawl.viewer.text import Passage, Pen
from tokenbrawl.viewer.theme import (
    BAD,
    CARD,
    DIM,
    GOLD,
    LABELS,
    LINE,
    MARKS,
    PAGE,
    RAISED,
    REFLEX,
    SIDES,
    TEXT,
    WHITE,
    mix,
)

_MOST_OPTIONS = 20


def _outcomes(grade: Grade) -> dict[str, str]:
    """Empty in a game that has no words for them."""
    return dict(zip(grade.assessment.legal, grade.assessment.outcomes, strict=False))


def _worth_listing(grade: Grade) -> bool:
    found = grade.assessment
    return len(found.legal) <= _MOST_OPTIONS and bool(found.outcomes or any(found.regrets))


class Panel:
    """It shows the side's latest reply, and keeps its place in the text until that changes."""

    def __init__(self, film: Film, side: int, area: pygame.Rect, u: float) -> None:
        self._film, self._side, self.area, self._u = film, side, area, u
        self._pen = Pen(BODY, max(11, 13.5 * u))
        self._leading = round(self._pen.size * 1.3)
        asks = film.sides[side]["pacing"] in TWO_PHASES and film.metered(side)
        self._phases = pygame.Rect(14 * u, 53 * u, area.width - 28 * u, 24 * u if asks else 0)
        top = 59 * u + self._phases.height
        self._body = pygame.Rect(14 * u, top, area.width - 36 * u, area.height - top - 5 * u)
        self.rows = max(1, self._body.height // self._leading)
        self.scrollbar = pygame.Rect(
            area.right - 20 * u, area.top + self._body.top, 20 * u, self._body.height
        )
        self._ruling: Ruling | None = None
        self._passage = Passage([], 1)
        self.first = 0
        self._image = canvas(*area.size)
        self._drawn: object = None

    def scroll(self, lines: int) -> None:
        self.first = self._passage.clamp(self.first + lines, self.rows)

    def drag(self, y: float) -> None:
        share = (y - self.scrollbar.top) / self.scrollbar.height
        self.first = self._passage.clamp(self._passage.line_at(share) - self.rows // 2, self.rows)

    def draw(self, surface: pygame.Surface, decision: int, options: bool, secret: bool) -> None:
        film = self._film
        ruling = film.latest(decision, self._side)
        if ruling is not self._ruling:
            self._ruling, self.first = ruling, 0
            self._passage = Passage(self._words(ruling) if ruling else [], self._body.width)
        grade = film.grading.grades.get((ruling.decision, self._side)) if ruling else None
        key = (decision, len(film.steps), grade is None, film.grading.status, options, secret, self.first)
        if key != self._drawn:
            self._drawn = key
            self._paint(decision, ruling, grade, options, secret)
        surface.blit(self._image, self.area)

    def _words(self, ruling: Ruling) -> list[tuple[Pen, str]]:
        """The thought comes before the instinct, since a small panel has room only for the start."""
        if thought := ruling.thought:
            return [
                *self._reply(thought, "THOUGHT"),
                *self._reply(ruling.replies[0], "INSTINCT", always_titled=True),
            ]
        return self._reply(ruling, "REPLY")

    def _reply(self, reply: Ruling, name: str, always_titled: bool = False) -> list[tuple[Pen, str]]:
        pen, (text, reasoning) = self._pen, (part.strip() for part in reply.answer[:2])
        title = Pen(BOLD, pen.size * 0.85, SIDES[self._side])
        words = (pen, text) if text else (pen.inked(DIM), "(no text)")
        if not reasoning:
            return [(title, name), words] if always_titled else [words]
        heading = "REASONING" if name == "REPLY" else f"{name}'S REASONING"
        return [(title, heading), (pen.inked(mix(DIM, TEXT, 0.5)), reasoning), (title, name), words]

    def _paint(
        self, decision: int, ruling: Ruling | None, grade: Grade | None, options: bool, secret: bool
    ) -> None:
        image, u, film = self._image, self._u, self._film
        image.fill(PAGE)
        box(image, CARD, image.get_rect(), 7 * u)
        x = chip(image, MARKS[self._side], 14 * u, 19 * u, 13 * u, SIDES[self._side]).right + 8 * u
        if ruling is None:
            inherited = decision < film.log.match.inherited
            note = "Played in the original match" if inherited else "No reply yet"
            self._pen.inked(DIM).write(image, note, x, 19 * u)
            return
        self._heading(x, ruling, grade, ruling.decision == decision)
        self._verdict(ruling, grade)
        if self._phases:
            draw_row(image, ruling, film.effect(ruling), self._phases, u)
        image.fill(RAISED, (14 * u, 55 * u + self._phases.height, image.width - 28 * u, max(1, u)))
        if grade and _worth_listing(grade) and (options or not film.metered(self._side)):
            self._options(grade)
        elif (secret or ruling.answer is SEALED) and film.metered(self._side):
            note = "Its words are hidden until the match is over."
            self._pen.inked(DIM).write(image, note, self._body.left, self._body.top + self._leading / 2)
        else:
            self._text()

    def _heading(self, x: float, ruling: Ruling, grade: Grade | None, current: bool) -> None:
        image, u = self._image, self._u
        right = image.width - 14 * u
        if ruling.bot:
            right = (
                Pen(BOLD, 14 * u, REFLEX)
                .write(image, f"played by {ruling.bot}", right, 19 * u, 1, 200 * u)
                .left
            )
        elif ruling.metering != "none":
            colour, guess = REFLEX if ruling.reflex else GOLD, "about " * (ruling.metering == "estimated")
            price = f"{guess}{ruling.tokens:,} token{'s' * (ruling.tokens != 1)}{', Reflex' * ruling.reflex}"
            right = Pen(BOLD, 14 * u, colour).write(image, price, right, 19 * u, 1).left - 13 * u
            coin(image, complex(right, 19 * u), 7.5 * u, colour)
        pen = Pen(DISPLAY, 24 * u, WHITE if current else DIM)
        x = pen.write(image, ruling.action.upper(), x, 17 * u, room=130 * u).right + 9 * u
        if ruling.verdict != "ok":
            named = f": {ruling.named}" if ruling.verdict == "illegal" and ruling.named else ""
            x = chip(image, ruling.verdict + named, x, 19 * u, 12 * u, WHITE, room=110 * u).right + 6 * u
        if grade and grade.live:
            mark, colour = LABELS[grade.label]
            lost = f"\u2212{grade.regret:.2f}"
            texts = (f"{mark} {grade.label} {lost}", f"{mark} {lost}", mark) if mark else (grade.label,)
            if text := Pen(BOLD, 12 * u).first_fit(texts, right - x - 24 * u):
                chip(image, text, x, 19 * u, 12 * u, colour)

    def _verdict(self, ruling: Ruling, grade: Grade | None) -> None:
        image, u = self._image, self._u
        pen = Pen(BODY, max(10, 12.5 * u), DIM)
        facts = f"decision {ruling.decision}" + (f", stakes {grade.stakes:.2f}" if grade else "")
        room = pen.write(image, facts, image.width - 14 * u, 43 * u, 1).left - 26 * u
        if ruling.bot:
            text = "No grade: a bot played this move"
        elif grade is None:
            text = self._film.grading.why_none(ruling.decision)
        elif not grade.live:
            text = self._film.kit.calm
        else:
            outcomes = _outcomes(grade)
            shares = [
                f"{action} ({outcomes[action]})" if outcomes else f"{action} {share:.0%}"
                for action, share in grade.mix.items()
                if share >= 0.005
            ]
            lists = [shares, *([*shares[:count], "…"] for count in range(len(shares) - 1, 0, -1))]
            lead, pen = "Optimal" if grade.label == "best" else "Better", pen.inked(TEXT)
            text = pen.first_fit((f"{lead}: {', '.join(items)}" for items in lists), room)
        pen.write(image, text, 14 * u, 43 * u, room=room)

    def _text(self) -> None:
        image, body, u = self._image, self._body, self._u
        for row, (pen, line) in enumerate(self._passage.lines(self.first, self.rows)):
            pen.write(image, line, body.left, body.top + (row + 0.5) * self._leading)
        if shown := self._passage.shown(self.first, self.rows):
            track = pygame.Rect(image.width - 14 * u, body.top, 6 * u, body.height)
            top, length = track.height * shown[0], max(14 * u, track.height * (shown[1] - shown[0]))
            box(image, RAISED, track, 3 * u)
            box(image, DIM, track.move_to(top=track.top + top, height=length).clamp(track), 3 * u)

    def _options(self, grade: Grade) -> None:
        """Every legal action, with what it leads to or a bar for its regret."""
        image, body, u = self._image, self._body, self._u
        ranked = sorted(zip(grade.assessment.regrets, grade.assessment.legal, strict=True))
        outcomes = _outcomes(grade)
        columns = max(1 if outcomes else 2, ceil(len(ranked) / max(1, self.rows - 1)))
        rows, width = ceil(len(ranked) / columns), min(340 * u, (body.width + 26 * u) / columns)
        small = self._pen._replace(size=self._pen.size * 0.92)
        title = "What each action leads to" if outcomes else "What each action gives away"
        small.inked(DIM).write(image, title, body.left, body.top + self._leading / 2)
        for n, (regret, action) in enumerate(ranked):
            x, y = body.left + n // rows * width, body.top + (n % rows + 1.5) * self._leading
            played = action == grade.ruling.action
            pen = small._replace(face=BOLD, colour=WHITE) if played else small.inked(DIM)
            pen.write(image, action, x, y, room=width * 0.34)
            if outcomes:
                pen.inked(BAD if regret else pen.colour).write(image, outcomes[action], x + width * 0.35, y)
                continue
            pen.write(image, f"{regret:.2f}", x + width - 18 * u, y, 1)
            start, longest = x + width * 0.35, max(0, width * 0.65 - 54 * u)
            bar = pygame.Rect(start, y - 4 * u, 2 * u + longest * regret / max(0.3, grade.worst), 8 * u)
            box(image, LABELS[grade.label][1] if played else LINE, bar, 2 * u)
