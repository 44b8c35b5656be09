"""Rendering a tournament's report, and a server's standings, as self-contained HTML with no scripts."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tokenbrawl.replays.summary import dollars
from tokenbrawl.replays.tournament import sentences as words
from tokenbrawl.replays.tournament.formats import format_named

_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _visible(value: Any) -> Any:
    """Replace control characters, text-direction overrides and lone surrogates with visible escapes."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], value)
    return value


def _figure(value: float | None, form: str = ",.0f") -> str:
    """Format a number for a template. None becomes "unknown"."""
    return "unknown" if value is None else format(value, form)


def _cross_table(data: Mapping[str, Any]) -> dict[tuple[str, str], tuple[float, float]]:
    """Map each pair of names (entrant, opponent) to the points that each won in their matches together."""
    cells = {}
    for meeting in (meeting for drawn in data["rounds"] for meeting in drawn["meetings"]):
        if meeting["points"] and sum(meeting["points"]):
            (a, b), (own, other) = meeting["entrants"], meeting["points"]
            cells[a, b], cells[b, a] = (own, other), (other, own)
    return cells


def _scale(rows: Sequence[Mapping[str, Any]], low: str, high: str) -> tuple[float, float]:
    """Return the start and the length of an axis that covers every row's interval.

    `low` and `high` name the fields that hold an interval's ends.
    """
    ends = [row[key] for row in rows for key in (low, high) if row[key] is not None]
    return min(ends, default=0), max(1e-6, max(ends, default=1) - min(ends, default=0))


@cache
def pages() -> Environment:
    """Return the Jinja environment for this package's templates, which escapes every value."""
    made = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {"figure": _figure, "dollars": dollars}
    return made


def _results(data: Mapping[str, Any]) -> dict[str, Any]:
    """Return a tournament's JSON, plus the other values that the template `results.html` needs."""
    return dict(
        data,
        pairing=format_named(data["format"]),
        headline=words.headline(data),
        self_reported=words.SELF_REPORTED,
        ranks={row["name"]: row["rank"] for row in data["standings"]},
        cross=_cross_table(data),
        rating_scale=_scale(data["standings"], "low", "high"),
    )


def render(data: Mapping[str, Any]) -> str:
    """Return a tournament report's HTML page, given its JSON."""
    from tokenbrawl.replays.report import charts

    values = _results(data)
    rated = [row for row in data["standings"] if row["rating"] is not None and row["rated_in"] == "main"]
    values["spenders"] = {key: [row for row in rated if row[key]] for key in ("cost_a_match_usd", "tokens")}
    values["curves"] = [
        (curve, [point | {"rank": values["ranks"][point["name"]]} for point in curve["points"]])
        for curve in data["budget_curves"]
    ]
    return pages().get_template("page.html").render(values, spent=words.spend(data), charts=charts)


def live_page(board: Mapping[str, Any], matches: Sequence[Mapping[str, Any]]) -> str:
    """Return a match server's standings page.

    `board` is the `BoardMessage` and `matches` is the list of matches, both as they are sent to spectators.
    """
    values = (
        _results(board["tournament"]) if board["tournament"] else {"headline": "Open to all who can connect."}
    )
    if not board["started"]:
        values["headline"] = "It starts when everyone has checked in."
    page = pages().get_template("live.html")
    return page.render(values, title=board["title"], present=board["entrants"], listed=matches, refresh=10)
