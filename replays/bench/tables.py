"""A suite's figures as tables of text, for the page and the terminal alike."""

from collections.abc import Callable, Mapping, Sequence
from math import ceil, floor
from typing import Any, NamedTuple

Data = Mapping[str, Any]


class Share(NamedTuple):
    value: float | None


class Points(NamedTuple):
    """A difference of two shares."""

    value: float | None


class Table(NamedTuple):
    """`rows` gives one agent's cells by heading, from its JSON: one row, or a list of them."""

    title: str
    note: str
    rows: Callable[[Data], Data | list[Data]]


class TextCell(NamedTuple):
    """A cell. `small` goes beside or under the figure."""

    text: str = "-"
    small: str = ""
    rate: Data | None = None


class TextTable(NamedTuple):
    """Each row comes with its agent."""

    title: str
    note: str
    headings: list[str]
    rows: list[tuple[Data, list[TextCell]]]


def _percent(share: float) -> str:
    """Nearly all is never shown as all, nor a few as none."""
    return ">99.9%" if 0.999 < share < 1 else "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def shown(cell: Any) -> TextCell:
    if isinstance(cell, Share | Points):
        if cell.value is None:
            return TextCell()
        return TextCell(_percent(cell.value) if isinstance(cell, Share) else f"{100 * cell.value:+z.1f}")
    if isinstance(cell, Mapping):
        if cell["value"] is None:
            return TextCell()
        ends = "" if cell["low"] is None else f"{floor(100 * cell['low'])}-{ceil(100 * cell['high'])}"
        return TextCell(_percent(cell["value"]), ends, cell)
    if isinstance(cell, int | float):
        return TextCell(f"{cell:,}" if isinstance(cell, int) else f"{cell:z,.2f}")
    return TextCell() if cell is None else TextCell(str(cell))


def lay_out(tables: Sequence[Table], agents: Sequence[Data]) -> list[TextTable]:
    """Rows, columns and tables with no figure in them are left out."""
    laid = []
    for title, note, rows_of in tables:
        rows = []
        for agent in agents:
            given = rows_of(agent)
            for row in given if isinstance(given, list) else [given]:
                cells = {key: cell for key, value in row.items() if (cell := shown(value)) != TextCell()}
                rows += [(agent, cells)] * bool(cells)
        headings = list(dict.fromkeys(key for _, cells in rows for key in cells))
        if rows:
            filled = [(agent, [cells.get(key, TextCell()) for key in headings]) for agent, cells in rows]
            laid.append(TextTable(title, note, headings, filled))
    return laid


def envelope_table(measure: str) -> Table:
    def row(agent: Data) -> Data:
        found = agent["envelope"]
        ends = {key: Share(found[key]) for key in ("lowest", "mean", "highest")}
        return {} if found["mean"] is None else ends | dict(found["framings"])

    return Table("Prompt envelope", f"The {measure} under each wording of the same tasks.", row)
