"""Where each part of the picture goes, at any size."""

from typing import NamedTuple

from pygame import Rect

SMALLEST = (640, 480)


class Layout(NamedTuple):
    """`u` is the layout unit: one pixel at 1280x720."""

    u: float
    stage: Rect
    panels: tuple[Rect, ...]
    timeline: Rect
    footer: Rect


def unit_for(size: tuple[int, int]) -> float:
    return min(size[0] / 1000, size[1] / 720)


def arrange(size: tuple[int, int], footer: float, sides: int, tall_panels: bool, blind: bool) -> Layout:
    """Tall panels cover the stage, for reading a long reply. A blind picture has no timeline."""
    (width, height), u = size, unit_for(size)
    gap = round(8 * u)
    bottom = Rect(0, height - round(footer * u), width, round(footer * u))
    strip = 0 if blind else round(78 * u)
    timeline = Rect(gap, bottom.top - strip, width - 2 * gap, strip)
    # A narrow picture has height to spare, and text makes better use of it than sky.
    stage = Rect(0, 0, width, min(timeline.top - round(172 * u), round(width * 0.45)))
    top, across = (round(30 * u) if tall_panels else stage.bottom) + gap, (width - gap) // sides - gap
    left = Rect(gap, top, across, timeline.top - gap - top)
    return Layout(u, stage, (left, left.move_to(right=width - gap))[:sides], timeline, bottom)
