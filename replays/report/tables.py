"""Writing a report's CSV files. An unknown value is written as an empty cell."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import TextIO

from tokenbrawl.replays.runs.rows import DecisionRow, MatchRow

MATCH_COLUMNS, DECISION_COLUMNS = ([field.name for field in fields(row)] for row in (MatchRow, DecisionRow))
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def cell(text: str) -> str:
    """Make text safe for a spreadsheet: escape control characters, and put a `'` before any formula."""
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
    return (
        f"'{text}"
        if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
        else text
    )


class CsvFile:
    """Writes rows under a heading. Text is made safe for spreadsheets, and true and false become 1 and 0."""

    def __init__(self, file: TextIO, columns: Sequence[str]) -> None:
        self._writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        self._writer.writerow(columns)

    def write(self, values: Iterable[object]) -> None:
        self._writer.writerow(
            [
                cell(one) if isinstance(one, str) else int(one) if isinstance(one, bool) else one
                for one in values
            ]
        )
