"""The things on the land: a seam of gold, a farmer, and a farm at any stage of its building."""

from cmath import rect
from functools import lru_cache, partial

import pygame

from tokenbrawl.viewer.paint import scatter
from tokenbrawl.viewer.sheet import Sheet, capsule, figure, oval, rounded
from tokenbrawl.viewer.theme import GOLD, INK, SIDES, WHITE, Colour, mix

GROUND = 362
SEAM, BARN = -150, 235
_WOOD: Colour = (176, 122, 76)
_RED: Colour = (200, 70, 72)
_CREAM: Colour = (248, 232, 208)
_STONE: Colour = (112, 108, 142)
_SKIN: Colour = (244, 196, 160)
_PLAN: Colour = (170, 200, 220)
_WALLS = (-78 + 0j, -78 - 84j, -52 - 128j, -156j, 52 - 128j, 78 - 84j, 78 + 0j)


def nugget(sheet: Sheet, centre: complex, size: float) -> None:
    """An ingot, so that gold is not taken for tokens."""
    sheet.shape(GOLD, [centre + p * size for p in (-1 + 0.55j, -0.65 - 0.55j, 0.65 - 0.55j, 1 + 0.55j)], 1.4)
    top = (-0.75 - 0.2j, -0.65 - 0.55j, 0.65 - 0.55j, 0.75 - 0.2j)
    sheet.shape(mix(GOLD, WHITE, 0.6), [centre + p * size for p in top])


def hammer(sheet: Sheet, grip: complex, way: complex) -> None:
    sheet.shape(_WOOD, capsule(grip, grip + way, abs(way) / 12), 1.4)
    head = (0.78 - 0.3j, 1.12 - 0.3j, 1.12 + 0.3j, 0.78 + 0.3j)
    sheet.shape((200, 204, 222), [grip + way * p for p in head], 1.4)


def seam(sheet: Sheet) -> None:
    foot = complex(SEAM, GROUND)
    rock = (-62 + 2j, -54 - 44j, -26 - 84j, 10 - 92j, 40 - 58j, 58 + 2j)
    sheet.shape(_STONE, [foot + p for p in rock], 2.4)
    sheet.shape(mix(_STONE, INK, 0.25), [foot + p for p in (10 - 92j, 40 - 58j, 58 + 2j, 14 + 2j, 20 - 48j)])
    for at in (-34 - 22j, -18 - 58j, -2 - 28j, 32 - 24j, 16 - 66j):
        sheet.shape(GOLD, [foot + at + p for p in (-8, -3 - 7j, 7 - 4j, 6 + 5j, -3 + 6j)], 1.4)


def _barn(sheet: Sheet) -> None:
    foot = 84j
    sheet.shape(_RED, [foot + p for p in _WALLS], 2.4)
    for x in range(-65, 66, 13):
        sheet.line(mix(_RED, INK, 0.2), foot + x, foot + x - (152 - abs(x) * 0.78) * 1j, 1.2)
    roof = [foot + p * 1.04 for p in _WALLS[1:-1]]
    for edge in (2, 0):
        for n in range(len(roof) - 1):
            sheet.shape(_CREAM, capsule(roof[n], roof[n + 1], 5), edge)
    sheet.shape(_CREAM, [foot + p for p in (-36, -36 - 68j, 36 - 68j, 36)], 1.6)
    sheet.box(mix(_RED, INK, 0.35), (-30, 22, 60, 62), 0)
    for a, b in ((-30 - 62j, 30), (30 - 62j, -30), (-62j, 0)):
        sheet.line(_CREAM, foot + a, foot + b, 4)
    sheet.shape(_CREAM, oval(foot - 106j, 16, 16), 1.6)
    sheet.disc(GOLD, foot - 106j, 11)


@lru_cache(maxsize=2)
def _whole_barn(scale: float) -> pygame.Surface:
    return figure(_barn, 92, scale, False)


def farm(sheet: Sheet, share: float) -> None:
    """It rises inside its scaffold. The field beside it is sown once it is whole."""
    foot, image = complex(BARN, GROUND), _whole_barn(sheet.scale)
    if share < 1:
        for a, b in zip(_WALLS, _WALLS[1:] + _WALLS[:1], strict=True):
            for dash in range(dashes := round(abs(b - a) / 12)):
                start = foot + a + (b - a) * dash / dashes
                sheet.line(_PLAN, start, start + (b - a) / dashes * 0.55, 1.6)
    top = foot - (4 + 164 * share) * 1j if share < 1 else foot - 180j
    if share > 0:
        sheet.surface.set_clip((0, round(sheet.at(top).imag), *sheet.surface.size))
        sheet.put(image, foot - 84j)
        sheet.surface.set_clip(None)
    if 0 < share < 1:
        for a, b in ((foot - 88, top - 88 - 12j), (foot + 88, top + 88 - 12j), (top - 98, top + 98)):
            sheet.shape(_WOOD, capsule(a, b, 2.6), 1.4)
    sheet.box((92, 62, 58), (BARN + 108, GROUND - 8, 142, 16), 6)
    for n in range(11 if share >= 1 else 0):
        root = foot + 119 + 12 * n
        tip = root + complex(8 * scatter(n) - 4, -36 - 14 * scatter(n, 1))
        sheet.line((214, 190, 96), root, tip, 2.2)
        sheet.shape(GOLD, capsule(tip + 4j, tip - 11j, 4, 2), 1)


def _farmer(sheet: Sheet, swing: int) -> None:
    blue = mix(SIDES[0], INK, 0.2)
    for x in (-8, 8):
        sheet.shape(mix(blue, INK, 0.25), capsule(x + 22j, x * 1.2 + 50j, 7), 2)
        sheet.shape((92, 62, 58), capsule(x * 1.2 - 1 + 55j, x * 1.2 + 7 + 55j, 5.5), 2)
    sheet.shape(_CREAM, rounded(-17 - 16j, 17 - 16j, 22 + 30j, -22 + 30j), 2)
    sheet.shape(blue, rounded(-12 - 4j, 12 - 4j, 24 + 33j, -24 + 33j))
    sheet.shape(_SKIN, oval(1 - 27j, 15, 15), 2)
    for x in (3, 11):
        sheet.disc(INK, x - 27j, 1.9)
    sheet.line(INK, 4 - 19j, 10 - 19.5j, 1.3)
    sheet.shape((232, 196, 110), rounded(-15 - 36j, -12 - 58j, 14 - 58j, 17 - 36j), 2)
    sheet.shape((232, 196, 110), capsule(-24 - 37j, 26 - 39j, 3), 2)
    way = rect(1, 0.35 - swing * 0.16)
    hammer(sheet, 4 + 20 * way, way * rect(32, -0.6))
    sheet.shape(_CREAM, capsule(2 - 4j, 4 + 15 * way, 5.5), 1.6)
    sheet.shape(_SKIN, oval(4 + 21 * way, 5.5, 5.5), 1.6)


@lru_cache(maxsize=16)
def farmer(swing: int, facing_left: bool, scale: float) -> pygame.Surface:
    """`swing` runs from 0, with the hammer down, to 6."""
    return figure(partial(_farmer, swing=swing), 66, scale, facing_left)
