"""The `export` command."""

import re
from pathlib import Path
from typing import Annotated

import typer

from tokenbrawl.server.cli.terminal import JsonFlag, one_line, print_json
from tokenbrawl.sim.errors import InputError

_LARGEST = (7680, 4320)


def export(
    log: Annotated[Path, typer.Argument(metavar="LOG")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A .png, .gif or .mp4 file.")],
    tick: Annotated[
        int | None, typer.Option(metavar="N", help="The one tick to draw.  [default for a PNG: the last]")
    ] = None,
    first: Annotated[int | None, typer.Option("--from", metavar="N", help="A film's first tick.")] = None,
    last: Annotated[int | None, typer.Option("--to", metavar="N", help="A film's last tick.")] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="In pixels.  [default: 1280x720; a GIF, 960x540]")
    ] = None,
    speed: Annotated[float, typer.Option(metavar="X", help="From 0.25 to 8.")] = 1,
    meter: Annotated[bool, typer.Option("--frame-meter", help="Show the fighter's frame meter.")] = False,
    reach: Annotated[bool, typer.Option("--reach", help="Show the reach of the fighter's attacks.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Draw a match, or part of it, to a picture, a GIF or a video. It needs no display."""
    from tokenbrawl.viewer import export as drawing
    from tokenbrawl.viewer.feed import Feed
    from tokenbrawl.viewer.kit import View
    from tokenbrawl.viewer.sources import FileSource

    suffix = out.suffix.lower()
    if suffix not in drawing.RATES:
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
    if (meter or reach) and not film.kit.overlays:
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
    frames = drawing.frames_for(suffix, first, last, speed)
    drawing.export(film, out, frames, pixels, View(meter=meter, reach=reach))
    written = out.stat().st_size
    if as_json:
        facts = {"from": first, "to": last, "frames": len(frames), "width": pixels[0], "height": pixels[1]}
        print_json({"path": str(out), "bytes": written} | facts)
    else:
        ticks = f"tick {first}" if first == last else f"ticks {first} to {last}"
        print(f"Wrote {one_line(str(out))}: {ticks}, {pixels[0]}x{pixels[1]}, {written / 1e6:.2f} MB.")


def _size(text: str, even: bool) -> tuple[int, int]:
    from tokenbrawl.viewer.layout import SMALLEST

    found = re.fullmatch(r"([0-9]{1,5})[x\u00d7]([0-9]{1,5})", text.strip().lower())
    size = (int(found[1]), int(found[2])) if found else (0, 0)
    if not all(least <= side <= most for least, side, most in zip(SMALLEST, size, _LARGEST, strict=True)):
        least, most = (f"{width}x{height}" for width, height in (SMALLEST, _LARGEST))
        raise InputError(f"The size {text!r} must be WIDTHxHEIGHT, from {least} to {most}.")
    if even and (size[0] % 2 or size[1] % 2):
        raise InputError(f"An MP4 needs an even width and height, not {text}.")
    return size
