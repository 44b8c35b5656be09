"""Where each part of the picture goes, at any size."""

from typing import NamedTuple

from pygame import Rect

SMALLEST = (640, 480)


class Layout(NamedTuple):
    """The areas of a picture. `stage` holds the scene, and `u` is the layout unit in pixels."""

    u: float
    stage: Rect
    panels: tuple[Rect, ...]
    timeline: Rect
    footer: Rect


def unit_for(size: tuple[int, int]) -> float:
    """Return the layout unit for a picture of this size. It is one pixel at 1280x720."""
    return min(size[0] / 1000, size[1] / 720)


def arrange(size: tuple[int, int], footer: float, sides: int, tall_panels: bool, concealed: bool) -> Layout:
    """Divide a picture into its areas. `footer` is the footer's height in layout units.

    Tall panels cover the stage, for reading a long reply. A concealed picture has no timeline.
    """
    (width, height), u = size, unit_for(size)
    gap = round(8 * u)
    bottom = Rect(0, height - round(footer * u), width, round(footer * u))
    strip = 0 if concealed else round(78 * u)
    timeline = Rect(gap, bottom.top - strip, width - 2 * gap, strip)
    # A narrow picture has height to spare, which goes to the reply panels and not to the scene.
    stage = Rect(0, 0, width, min(timeline.top - round(172 * u), round(width * 0.45)))
    top, across = (round(30 * u) if tall_panels else stage.bottom) + gap, (width - gap) // sides - gap
    left = Rect(gap, top, across, timeline.top - gap - top)
    return Layout(u, stage, (left, left.move_to(right=width - gap))[:sides], timeline, bottom)
