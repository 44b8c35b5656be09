"""Where each part of the picture goes, at any size."""

from typing import NamedTuple

from pygame import Rect

SMALLEST = (640, 480)


class Layout(NamedTuple):
    """`u` is the layout unit: one pixel at 1280x720."""

    u: float
    stage: Rect
    panels: tuple[Rect, Rect]
    timeline: Rect
    footer: Rect


def unit_for(size: tuple[int, int]) -> float:
    return min(size[0] / 1000, size[1] / 720)


def arrange(size: tuple[int, int], footer: float, tall_panels: bool = False) -> Layout:
    """Tall panels cover the stage, for reading a long reply."""
    (width, height), u = size, unit_for(size)
    gap = round(8 * u)
    bottom = Rect(0, height - round(footer * u), width, round(footer * u))
    timeline = Rect(gap, bottom.top - round(78 * u), width - 2 * gap, round(78 * u))
    # A narrow picture has height to spare, and text makes better use of it than sky.
    stage = Rect(0, 0, width, min(timeline.top - round(172 * u), round(width * 0.45)))
    top, across = (round(30 * u) if tall_panels else stage.bottom) + gap, (width - 3 * gap) // 2
    left = Rect(gap, top, across, timeline.top - gap - top)
    return Layout(u, stage, (left, left.move_to(right=width - gap)), timeline, bottom)
