"""The report's charts, as SVG. Entrants are shown by rank, so no name or reply needs escaping."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from tokenbrawl.replays.report.studies import frontier

_INK, _BLUE, _GOLD, _FAINT = "#3a3956", "#2470c7", "#d99a00", "#e4e3ee"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tokenbrawl",
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#b4b3c8",
    "axes.labelcolor": _INK,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": _FAINT,
    "xtick.color": _INK,
    "ytick.color": _INK,
}
Row = Mapping[str, Any]


class Chart:
    """One chart in the report's style. Draw inside `with chart.axes(...)`, and then read `chart.svg`."""

    svg = Markup()

    @contextmanager
    def axes(self, x: str, y: str, height: float) -> Iterator[Axes]:
        """Yield axes labelled `x` and `y`, `height` inches high, and render them into `svg` afterwards."""
        with rc_context(_STYLE):
            figure, text = Figure((4.6, height), layout="constrained"), io.StringIO()
            axes = figure.add_subplot(xlabel=x, ylabel=y)
            axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
            yield axes
            figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        whole = text.getvalue()
        self.svg = Markup(whole[whole.index("<svg") :])


def _draw_ranked_points(axes: Axes, xs: Sequence[float], rows: Sequence[Row]) -> None:
    """Draw each row's rating at its x value, as a badge that shows its rank, with a line for its interval."""
    for x, row in zip(xs, rows, strict=True):
        axes.plot([x, x], [row["low"], row["high"]], color=row.get("colour", _BLUE), alpha=0.45, linewidth=2)
    for x, row in reversed(list(zip(xs, rows, strict=True))):
        badge = {"boxstyle": "circle,pad=0.25", "facecolor": row.get("colour", _BLUE), "edgecolor": "white"}
        axes.text(
            x, row["rating"], str(row["rank"]), color="white", size=8, ha="center", va="center", bbox=badge
        )
    axes.margins(0.1)


def against_price(rows: Sequence[Row], key: str, labels: tuple[str, str] | None = None) -> Markup:
    """Chart each row's rating against what it spent, with a line for the best rating at each price.

    `key` names the field of each row to plot on the x axis. If it is "tokens", the value is divided by the
    row's number of matches. Any other field is plotted as it is, in dollars. `labels` replaces the labels of
    the x and y axes.
    """
    chart, money = Chart(), key != "tokens"
    xs = [row[key] / (1 if money else row["wins"] + row["draws"] + row["losses"]) for row in rows]
    x, y = labels or ("Dollars per match" if money else "Tokens generated per match", "Rating")
    with chart.axes(x, y, 3) as axes:
        best = frontier(zip(xs, (row["rating"] for row in rows), strict=True))
        axes.step(*zip(*best, (max(xs), best[-1][1]), strict=True), where="post", color=_GOLD, linewidth=2)
        _draw_ranked_points(axes, xs, rows)
        if min(xs) > 0 and max(xs) > 30 * min(xs):
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.set_xlim(0, max(xs) * 1.1)
            axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.xaxis.set_major_formatter(
            FuncFormatter(lambda value, _: f"{value:,.8f}".rstrip("0").rstrip("."))
        )
    return chart.svg


def against_bank(points: Sequence[Row]) -> Markup:
    """Chart one agent's rating against the size of its bank."""
    chart, xs = Chart(), [point["bank"] for point in points]
    with chart.axes("Token Bank", "Rating", 3) as axes:
        axes.set_xscale("symlog", linthresh=min(filter(None, xs), default=1), linscale=0.5)
        axes.plot(xs, [point["rating"] for point in points], color=_GOLD, linewidth=2)
        _draw_ranked_points(axes, xs, points)
        axes.set_xticks(xs, [f"{x:,}" for x in xs], rotation=45 if len(xs) > 5 else 0)
        axes.xaxis.set_minor_locator(NullLocator())
    return chart.svg


def bank_over_time(entrant: Row) -> Markup:
    """Chart the mean number of tokens left in an entrant's bank before each decision point."""
    chart, banks = Chart(), [point["bank"] for point in entrant["bank_by_decision"]]
    with chart.axes("Decision", "Mean tokens left", 2.1) as axes:
        axes.fill_between(range(len(banks)), banks, color=_GOLD, alpha=0.2, linewidth=0)
        axes.plot(banks, color=_GOLD, linewidth=2)
        axes.set(xlim=(0, max(1, len(banks) - 1)), ylim=(0, max(1, entrant["bank"]) * 1.04))
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    return chart.svg


def spend_by_stakes(entrant: Row) -> Markup:
    """Chart an entrant's mean tokens per reply against how much the decisions mattered.

    Decisions are grouped into bands by their stakes: the expected score that a random action would lose.
    """
    chart, bands = Chart(), entrant["tokens_by_stakes"]
    with chart.axes("Stakes (lower end of each band)", "Mean tokens per reply", 2.1) as axes:
        bars = axes.bar(
            [f"{band['from']:g}" for band in bands], [band["tokens"] or 0 for band in bands], color=_BLUE
        )
        counts = [f"n={band['replies']:,}" if band["replies"] else "no replies" for band in bands]
        axes.bar_label(bars, counts, color=_INK, size=8, padding=2)
        axes.margins(y=0.2)
    return chart.svg
