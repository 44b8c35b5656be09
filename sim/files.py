"""Reading the text files that people type, however their editor saved them."""

import codecs
import tomllib
from pathlib import Path
from typing import Any

from tokenbrawl.sim.errors import InputError

MAX_FILE_BYTES = 256 * 1024

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path, what: str) -> str:
    """The file's text, with `\\n` line ends. `what` names the kind of file in errors."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"The {what} {path} is over the limit of {MAX_FILE_BYTES // 1024} KiB.")
    try:
        text = data.decode(_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"The {what} {path} is not UTF-8 or UTF-16 text (line {line}). Save it as UTF-8."
        ) from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if data[:1] == b"\0":
        return "utf-16-be"
    return "utf-16-le" if data[1:2] == b"\0" else "utf-8"


def read_toml(path: Path, what: str) -> dict[str, Any]:
    text = read_text(path, what)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        pasted = any(mark in text for mark in "\u201c\u201d\u2018\u2019\u00a0")
        hint = " It holds curly quotes or no-break spaces; retype them." if pasted else ""
        raise InputError(f"The {what} {path} is not valid TOML: {error}.{hint}") from None
    except RecursionError:
        raise InputError(f"The {what} {path} is nested too deeply.") from None
