"""One frame of Farm. Apart from what a replay points out, it draws only what `observe` gives the player."""

from math import pi, sin
from typing import Any

from tokenbrawl.sim.farm.game import Farm
from tokenbrawl.sim.farm.state import State
from tokenbrawl.sim.farm.terms import BUILD, GATHER, VARIANTS
from tokenbrawl.viewer.farm import land
from tokenbrawl.viewer.fonts import BODY, BOLD, DISPLAY
from tokenbrawl.viewer.kit import Choice, Kit
from tokenbrawl.viewer.paint import scatter, smooth, unit
from tokenbrawl.viewer.sheet import Sheet, oval
from tokenbrawl.viewer.tableau import CAPTION, LANDS, Moment, Tableau
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import BAD, CARD, DIM, GOLD, INK, LILAC, RAISED, SIDES, WHITE, mix

Seen = dict[str, Any]
_PLACES = {GATHER: land.SEAM + 100, BUILD: land.BARN - 140}
_BETWEEN = sum(_PLACES.values()) / 2
_TERMS = (
    ("deadline", "Deadline", "day {}"),
    ("target", "Target", "{} gold"),
    ("gathers", "Gathering", "{} a day"),
    ("yields", "Finished farm", "{} a day"),
)
_RULES = (
    "You start with no gold. Each day, either gather that day's gold by hand, or build: work on a farm, "
    "which earns nothing that day. The days of work need not be in a row.",
    "From the day after it is finished, the farm yields gold by itself every day, on top of what you gather.",
    "You win as soon as you hold the target amount of gold, which must be by the end of the deadline day. "
    "Get there as early as you can. Each day's status gives the numbers in force.",
    "The game may stop as soon as its result is plain, unless you started it with --play-out.",
)


class Scene(Tableau[State]):
    def backdrop(self, sheet: Sheet) -> None:
        self.sky(sheet, (20, 14, 52), (132, 74, 122), 330)
        for row, colour in enumerate(((62, 62, 112), (44, 84, 98))):
            for n in range(-int(self.edge / 230) - 1, int(self.edge / 230) + 2):
                centre = complex(230 * n + 110 * row, 350 + 16 * row)
                sheet.shape(colour, oval(centre, 200, 50 + 46 * scatter(n + 99, row) - 12 * row))
        self.band(sheet, (52, 112, 92), land.GROUND - 14)
        self.band(sheet, (44, 98, 84), land.GROUND + 12)
        land.seam(sheet)

    def remarks(self, moment: Moment[State]) -> tuple[str, str]:
        scenario = moment.state.scenario
        about = (
            f"Variant: {VARIANTS[scenario.variant]}"
            + ", where the best opening still wins" * scenario.is_control
        )
        failure = self.review.get("failure") if moment.ended else None
        return about, f"Why it was lost: {failure}" if failure else ""

    def paint(self, sheet: Sheet, moment: Moment[State]) -> None:
        game, state = self.film.game, moment.state
        assert isinstance(game, Farm)
        seen = game.observe(state, 0)
        after = game.play(state, moment.action).holding if moment.action else state.holding
        now, done = after if moment.landed else state.holding, smooth((moment.age - LANDS) / 0.3)
        land.farm(sheet, (seen["built"] + (after.built - seen["built"]) * done) / seen["takes"])
        self._farmer(sheet, moment)
        self._calendar(sheet, moment, seen)
        gold = seen["gold"] + (after.gold - seen["gold"]) * done
        sheet.bar(GOLD, (-250, 112, 740, 26), gold / seen["target"])
        land.nugget(sheet, -474 + 125j, 13)
        sheet.write(Pen(DISPLAY, 28, GOLD), f"{now.gold} OF {seen['target']} GOLD", -452 + 123j, room=196)
        self._terms(sheet, moment, seen, now.built)
        self._income(sheet, moment, seen)
        self._news(sheet, moment)

    def _calendar(self, sheet: Sheet, moment: Moment[State], seen: Seen) -> None:
        today, days = seen["day"], seen["deadline"]
        sheet.write(Pen(DISPLAY, 34, WHITE), f"DAY {today} OF {days}", -490 + 80j)
        pitch = min(52, 743 / days)
        for day in range(1, days + 1):
            area = (-250 + pitch * (day - 1), 60, pitch - 3, 44)
            middle = area[0] + area[2] / 2
            sheet.box(RAISED if day <= today else CARD, area, 5)
            sheet.write(Pen(BOLD, 12, WHITE if day == today else DIM), str(day), middle + 71j, 0.5)
            if day < today or (day == today and moment.landed):
                action = self.film.steps[day - 1].moves[0]
                if action == GATHER:
                    land.nugget(sheet, middle + 91j, 8)
                elif action == BUILD:
                    land.hammer(sheet, middle - 6 + 98j, 10 - 12j)
                else:
                    sheet.write(Pen(BOLD, 15, BAD), "\u00d7", middle + 90j, 0.5)
            elif day == days:
                sheet.line(WHITE, middle - 5 + 82j, middle - 5 + 100j, 1.6)
                sheet.shape(BAD, [middle + p for p in (-4 + 82j, 9 + 87j, -4 + 92j)])
            if day == today:
                sheet.box(WHITE, area, 5, 2)
            if not moment.blind and day == moment.state.scenario.change:
                sheet.shape(LILAC, [middle + p for p in (-6 + 53j, 6 + 53j, 62j)])

    def _terms(self, sheet: Sheet, moment: Moment[State], seen: Seen, built: int) -> None:
        sheet.box(CARD, (-490, 150, 228, 240))
        sheet.write(CAPTION, "THE NUMBERS IN FORCE", -476 + 168j)
        for row, (key, name, form) in enumerate(_TERMS):
            y, was = (200 + 36 * row) * 1j, getattr(moment.state.scenario.first, key)
            moved = not moment.blind and was != seen[key]
            sheet.write(Pen(BODY, 14), name, -476 + y - 6j * moved)
            if moved:
                sheet.write(Pen(BODY, 11.5, LILAC), f"was {form.format(was)}", -476 + y + 10j)
            sheet.write(Pen(DISPLAY, 24, LILAC if moved else WHITE), form.format(seen[key]), y - 276 - 2j, 1)
        sheet.write(Pen(BODY, 14), "Farm work", -476 + 344j)
        sheet.write(Pen(DISPLAY, 24, WHITE), f"{built} of {seen['takes']} days", -276 + 342j, 1, 125)
        sheet.bar(SIDES[0], (-476, 364, 200, 14), built / seen["takes"])

    def _farmer(self, sheet: Sheet, moment: Moment[State]) -> None:
        last = self.film.steps[moment.decision - 1].moves[0] if moment.decision else None
        start, stop = (_PLACES.get(action or "", _BETWEEN) for action in (last, moment.action or last))
        walk, working = unit(moment.age / 0.3), moment.action in _PLACES
        swing = round(6 * sin(pi * unit((moment.age - 0.22) / (LANDS - 0.22)))) * working
        hop = 5 * abs(sin(3 * pi * walk)) * (start != stop)
        x = start + (stop - start) * smooth(walk)
        sheet.shape((36, 84, 74), oval(complex(x, land.GROUND + 7), 28, 6))
        sheet.put(land.farmer(swing, stop < _BETWEEN, sheet.scale), complex(x, land.GROUND - 54 - hop))

    def _income(self, sheet: Sheet, moment: Moment[State], seen: Seen) -> None:
        sources = (
            (land.SEAM, seen["gathers"] * (moment.action == GATHER)),
            (land.BARN + 178, seen["yields"] * (seen["built"] >= seen["takes"])),
        )
        for x, gold in sources if moment.landed else ():
            if gold:
                at = complex(x, 262 - 22 * smooth((moment.age - LANDS) / 0.3))
                land.nugget(sheet, at - 20, 12)
                sheet.write(Pen(DISPLAY, 30, GOLD, 2), f"+{gold}", at - 4 - 2j)

    def _news(self, sheet: Sheet, moment: Moment[State]) -> None:
        """It stays up after its day, as it does in a model's conversation."""
        film = self.film
        for index in range(moment.decision + 1):
            state = film.state(index)
            told = film.game.observe(state, 0)["news"]
            if text := told or (None if moment.blind else state.news):
                today = index == moment.decision
                lead = f"{'NEWS' if told else 'NOT ANNOUNCED'}{'' if today else f', DAY {index + 1}'}"
                sheet.box(LILAC if today else mix(CARD, LILAC, 0.1), (-250, 150, 740, 32))
                x = sheet.write(Pen(DISPLAY, 20, INK if today else LILAC), lead, -238 + 165j) - 226
                sheet.write(Pen(BOLD, 14, INK if today else WHITE), text, x + 166j, room=484 - x)


def _choices(game: Farm, state: State, side: int) -> list[Choice]:
    return [
        Choice(GATHER, ["Collect today's gold by hand"]),
        Choice(BUILD, ["Work on the farm for a day"], "The farm is finished"),
    ]


KIT = Kit(Scene, lambda _: 54, _choices, _RULES)
