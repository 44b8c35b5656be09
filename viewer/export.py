"""A match, or part of one, as a picture, a GIF or a video. It needs no display."""

import os
from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path
from typing import BinaryIO

import pygame

from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.solving import watcher
from tokenbrawl.viewer.board import Board
from tokenbrawl.viewer.film import FPS, Film
from tokenbrawl.viewer.fonts import BODY
from tokenbrawl.viewer.kit import View
from tokenbrawl.viewer.paint import canvas
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import DIM

RATES = {".png": FPS, ".gif": 20, ".mp4": FPS}
"""Pictures a second. A GIF's delays are in hundredths of a second, and 20 divides both 60 and 100."""
_CAPTION = 24


class Camera:
    """Draws frames onto one surface, with a caption where a window has its buttons."""

    def __init__(self, film: Film, size: tuple[int, int], view: View) -> None:
        self._film, self._view = film, view
        self._board, self._surface = Board(film, size, _CAPTION, view), canvas(*size)

    def picture(self, frame: int) -> pygame.Surface:
        surface, film, (u, *_, footer) = self._surface, self._film, self._board.layout
        self._board.draw(surface, frame, self._view)
        pen, header = Pen(BODY, max(9, 12 * u), DIM), film.log.header
        caption = f"Tokenbrawl: {film.game.name}, {film.game.rules['name']} rules, seed {header['seed']}"
        caption += ", custom prompt" * header.get("own_prompt", False) + ", unfinished" * (not film.over)
        if "origin" in header:
            caption += f", taken over from {header['origin']['log']} at decision {film.log.match.inherited}"
        room = pen.write(surface, film.place(frame), footer.right - 14 * u, footer.centery, 1).left - 30 * u
        pen.write(surface, caption, 14 * u, footer.centery, room=room)
        return surface


def frames_for(suffix: str, first: int, last: int, speed: float) -> list[int]:
    step = speed * FPS / RATES[suffix]
    return [min(last, first + int(n * step)) for n in range(ceil((last - first) / step) + 1)]


def export(film: Film, out: Path, frames: Sequence[int], size: tuple[int, int], view: View) -> None:
    """`out` is replaced only by a whole file."""
    camera, suffix = Camera(film, size, view), out.suffix.lower()
    partial = out.with_name(f".tokenbrawl-{os.getpid()}.part")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                if suffix == ".png":
                    pygame.image.save(camera.picture(frames[0]), file, "png")
                else:
                    _encode(file, suffix, camera, frames, size)
            partial.replace(out)
        finally:
            partial.unlink(missing_ok=True)
    except (OSError, pygame.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot write {out}: {cause}. Choose another place.") from None


def _encode(
    file: BinaryIO, suffix: str, camera: Camera, frames: Sequence[int], size: tuple[int, int]
) -> None:
    from tokenbrawl.viewer import video

    with watcher.get().task("Drawing frames") as advance:

        def pictures() -> Iterator[pygame.Surface]:
            for done, frame in enumerate(frames):
                advance(done / len(frames))
                yield camera.picture(frame)

        if suffix == ".gif":
            samples = map(camera.picture, frames[:: ceil(len(frames) / 60)])
            video.write_gif(file, samples, pictures(), size, RATES[suffix])
        else:
            video.write_mp4(file, pictures(), size, RATES[suffix])
