"""Printing. Whatever a model or a user wrote passes through `safe`, so it cannot drive the terminal."""

import json
import os
import re
import sys
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rich.console import Console

SIDE_MARKS = "AB"
# Blue and orange stay apart under the common kinds of colour blindness.
SIDE_STYLES = ("deep_sky_blue1", "dark_orange")

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Text with control and direction characters spelled out. Line breaks are kept."""
    text = text.replace("\r\n", "\n").replace("\t", "    ")
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(safe(text).split())


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    return Console(
        file=stream, markup=False, highlight=False, emoji=False, width=None if stream.isatty() else 120
    )


def print_to_stderr(*lines: str) -> None:
    try:
        for line in lines:
            print(one_line(line), file=sys.stderr, flush=True)
    except OSError:
        # Nobody is listening, and the exit status must still tell the truth.
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_json(data: Any) -> None:
    print(json.dumps(data, allow_nan=False))
