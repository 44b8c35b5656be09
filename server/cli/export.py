"""The `export` command."""

from pathlib import Path
from typing import Annotated

import typer

from tokenbrawl.server.cli.options import JsonFlag
from tokenbrawl.server.display.terminal import one_line, print_json


def export(
    log: Annotated[Path, typer.Argument(metavar="LOG")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A .png, .gif or .mp4 file.")],
    tick: Annotated[
        int | None, typer.Option(metavar="N", help="The one tick to draw.  [default for a PNG: the last]")
    ] = None,
    first: Annotated[
        int | None, typer.Option("--from", metavar="N", help="The first tick of a GIF or video.")
    ] = None,
    last: Annotated[
        int | None, typer.Option("--to", metavar="N", help="The last tick of a GIF or video.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="In pixels.  [default: 1280x720; a GIF, 960x540]")
    ] = None,
    speed: Annotated[float, typer.Option(metavar="X", help="From 0.25 to 8.")] = 1,
    meter: Annotated[bool, typer.Option("--frame-meter", help="Show the fighter's frame meter.")] = False,
    reach: Annotated[bool, typer.Option("--reach", help="Show the reach of the fighter's attacks.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Save a match as a picture, a GIF or a video. It needs no display."""
    from tokenbrawl.viewer.export import export_log
    from tokenbrawl.viewer.game_view import DisplayOptions

    made = export_log(log, out, tick, first, last, size, speed, DisplayOptions(meter=meter, reach=reach))
    written = out.stat().st_size
    if as_json:
        print_json({"path": str(out), "bytes": written} | made)
    else:
        ticks = ("tick {from}" if made["from"] == made["to"] else "ticks {from} to {to}").format_map(made)
        print(
            f"Wrote {one_line(str(out))}: {ticks}, {made['width']}x{made['height']}, {written / 1e6:.2f} MB."
        )
