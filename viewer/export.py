"""A match, or part of one, as a picture, a GIF or a video. It needs no display."""

import os
import re
from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path
from typing import BinaryIO

import pygame

from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.solving import watcher
from tokenbrawl.viewer.board import Board
from tokenbrawl.viewer.feed import Feed
from tokenbrawl.viewer.film import FPS, Film
from tokenbrawl.viewer.fonts import BODY
from tokenbrawl.viewer.kit import View
from tokenbrawl.viewer.layout import SMALLEST
from tokenbrawl.viewer.paint import canvas
from tokenbrawl.viewer.sources import FileSource
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.theme import DIM

RATES = {".png": FPS, ".gif": 20, ".mp4": FPS}
"""Pictures a second. A GIF's delays are in hundredths of a second, and 20 divides both 60 and 100."""
_CAPTION = 24
_LARGEST = (7680, 4320)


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


def export_log(
    log: Path,
    out: Path,
    tick: int | None,
    first: int | None,
    last: int | None,
    size: str | None,
    speed: float,
    view: View,
) -> dict[str, int]:
    """Draw one `tick` of a log, or the ticks from `first` to `last`, in the format that `out`'s name ends in.

    Returns the range of ticks, the number of frames and the size. Raises InputError.
    """
    suffix = out.suffix.lower()
    if suffix not in RATES:
        raise InputError(f"Cannot tell what to make of {out}. End its name in .png, .gif or .mp4.")
    if not 0.25 <= speed <= 8:
        raise InputError(f"The speed must be from 0.25 to 8, not {speed:g}.")
    if (first, last) != (None, None) and (suffix == ".png" or tick is not None):
        raise InputError(
            "Give either one tick, with --tick, or for a .gif or .mp4 a range, with --from and --to."
        )
    if out.exists() and log.exists() and out.samefile(log):
        raise InputError(f"{out} is the log itself. Choose another name.")
    pixels = _size(size or ("960x540" if suffix == ".gif" else "1280x720"), even=suffix == ".mp4")
    feed = Feed(FileSource(log), wait_for_grades=True)
    film = feed.opened()
    if feed.problem:
        raise InputError(feed.problem)
    if (view.meter or view.reach) and not film.kit.overlays:
        raise InputError(f"A match of {film.game.name} has no frame meter or reach to show.")
    if tick is not None or suffix == ".png":
        first = last = film.last if tick is None else tick
    last = film.last if last is None else last
    first = (film.first if film.first <= last else 0) if first is None else first
    for wanted in (first, last):
        if not 0 <= wanted <= film.last:
            raise InputError(f"{log} has ticks 0 to {film.last}, not {wanted}.")
    if first > last:
        raise InputError(f"--from {first} is after --to {last}.")
    frames = frames_for(suffix, first, last, speed)
    export(film, out, frames, pixels, view)
    return {"from": first, "to": last, "frames": len(frames), "width": pixels[0], "height": pixels[1]}


def _size(text: str, even: bool) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,5})[x\u00d7]([0-9]{1,5})", text.strip().lower())
    size = (int(found[1]), int(found[2])) if found else (0, 0)
    if not all(least <= side <= most for least, side, most in zip(SMALLEST, size, _LARGEST, strict=True)):
        least, most = (f"{width}x{height}" for width, height in (SMALLEST, _LARGEST))
        raise InputError(f"The size {text!r} must be WIDTHxHEIGHT, from {least} to {most}.")
    if even and (size[0] % 2 or size[1] % 2):
        raise InputError(f"An MP4 needs an even width and height, not {text}.")
    return size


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
