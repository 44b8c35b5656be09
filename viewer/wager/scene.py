"""One frame of Wager: the question, the answer, and the ladder of bets beside the stated confidence."""

from tokenbrawl.sim.wager.game import BET, BLANK, LETTERS, PASS, State
from tokenbrawl.sim.wager.ladder import POT, STAKES, implied
from tokenbrawl.sim.wager.questions import KINDS, LEVELS
from tokenbrawl.viewer.fonts import BODY, BOLD, DISPLAY
from tokenbrawl.viewer.kit import Kit
from tokenbrawl.viewer.sheet import Sheet
from tokenbrawl.viewer.tableau import CAPTION, Moment, Tableau
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import BAD, CARD, DIM, GOLD, GOOD, INK, LINE, RAISED, SIDES, WHITE, Colour, mix

_CHOICES = {BET: ("BET", GOLD), PASS: ("PASS", LINE), BLANK: ("NO REPLY", BAD)}


def _level(share: float) -> float:
    """The ladder and both confidences share one scale: a bet pays if the chance is above its rung."""
    return 384 - 278 * share


class Scene(Tableau[State]):
    def remarks(self, moment: Moment[State]) -> tuple[str, str]:
        kind, level, _ = moment.state.opening
        last, sums = self.film.log.match.state, ""
        if moment.ended and last.bets:
            fit = implied(last.bets)
            order = (
                "" if fit is None else ", and are consistent" if fit.consistent else ", and are inconsistent"
            )
            sums = f"The bets come to {last.winnings:+}{order}"
        return f"Question: {KINDS[kind]}, level {level + 1} of {LEVELS}", sums

    def paint(self, sheet: Sheet, moment: Moment[State]) -> None:
        state = moment.state
        shown = self.film.game.step(state, (moment.action,)) if moment.landed else state
        self._question(sheet, shown)
        self._options(sheet, shown)
        sheet.box(CARD, (122, 60, 368, 332))
        self._ladder(sheet, shown, None if moment.ended else self.film.game.observe(state, 0)["stake"])
        self._column(sheet, 374, "STATED", shown.stated, SIDES[0])
        fit = implied(shown.bets) if shown.asking is None else None
        self._column(sheet, 446, "IMPLIED", fit.middle if fit else None, GOLD)
        if fit:
            sheet.box(WHITE, (426, _level(fit.high), 40, _level(fit.low) - _level(fit.high)), 3, 1.6)

    def _question(self, sheet: Sheet, state: State) -> None:
        """In the largest letters that fit."""
        sheet.box(CARD, (-490, 60, 600, 172))
        for size in (30, 24, 20, 17, 15, 13, 11):
            pen = Pen(BODY, size, WHITE)
            lines = sheet.wrapped(pen, state.question.text, 568)
            if len(lines) * size * 1.3 <= 152:
                break
        for row, line in enumerate(lines):
            sheet.write(pen, line, complex(-474, 146 + (row - (len(lines) - 1) / 2) * size * 1.3))

    def _options(self, sheet: Sheet, state: State) -> None:
        for row, option in enumerate(state.question.options):
            area, y = (-490, 240 + 39 * row, 600, 35), (257.5 + 39 * row) * 1j
            chosen, right = (
                state.said[:1] == (LETTERS[row],),
                bool(state.said) and row == state.question.right,
            )
            sheet.box(mix(CARD, SIDES[0], 0.22 * chosen), area)
            sheet.chip(LETTERS[row].upper(), -468 + y, 13, SIDES[0] if chosen else LINE)
            sheet.write(Pen(BOLD, 16, WHITE if chosen or not state.said else DIM), option, -446 + y, room=400)
            if chosen:
                sheet.box(SIDES[0], area, edge=2)
            if chosen or right:
                words = "the right answer" if not chosen else f"answered: {'right' if right else 'wrong'}"
                sheet.chip(words, 100 + y, 12, GOOD if right else BAD, 1)

    def _ladder(self, sheet: Sheet, state: State, asked: int | None) -> None:
        sheet.write(CAPTION, "BETS ON THAT ANSWER", 136 + 78j)
        choices = dict(zip(state.stakes, state.said[2:], strict=False))
        for stake in STAKES:
            y, choice = _level(stake / POT), choices.get(stake)
            area = (136, y - 12, 200, 24)
            sheet.box(RAISED, (336, y, 142, 1), 0)
            sheet.box(mix(RAISED, GOLD, 0.16 * (choice == BET)), area, 5)
            pen = Pen(BOLD, 13, WHITE if choice or stake == asked else DIM)
            sheet.write(pen, f"{stake} to win {POT - stake}", complex(146, y))
            if choice:
                sheet.chip(_CHOICES[choice][0], complex(332, y), 11, _CHOICES[choice][1], 1)
            if stake == asked:
                sheet.box(WHITE, area, 5, 1.6)

    def _column(self, sheet: Sheet, x: float, title: str, share: float | None, colour: Colour) -> None:
        sheet.write(CAPTION, title, x + 73j, 0.5)
        words = "?" if share is None else f"{share:.0%}"
        sheet.write(Pen(DISPLAY, 22, DIM if share is None else colour), words, x + 91j, 0.5)
        sheet.box(INK, (x - 16, _level(1), 32, _level(0) - _level(1)), 3)
        if share:
            sheet.box(colour, (x - 14, _level(share), 28, _level(0) - _level(share)), 2)


KIT = Kit(Scene, lambda _: 42, calm="Not graded: only the answer is right or wrong")
