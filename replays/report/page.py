"""The report as one HTML page, which loads nothing and runs no script."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tokenbrawl.replays.report import charts
from tokenbrawl.replays.summary import dollars
from tokenbrawl.replays.tournament import words

_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _visible(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], value)
    return value


def _figure(value: float | None, form: str = ",.0f") -> str:
    return "unknown" if value is None else format(value, form)


def _cross_table(data: Mapping[str, Any]) -> dict[tuple[str, str], tuple[float, float]]:
    cells = {}
    for meeting in (meeting for drawn in data["rounds"] for meeting in drawn["meetings"]):
        if meeting["points"] and sum(meeting["points"]):
            (a, b), (own, other) = meeting["entrants"], meeting["points"]
            cells[a, b], cells[b, a] = (own, other), (other, own)
    return cells


def _scale(rows: Sequence[Mapping[str, Any]], low: str, high: str) -> tuple[float, float]:
    ends = [row[key] for row in rows for key in (low, high) if row[key] is not None]
    return min(ends, default=0), max(1e-6, max(ends, default=1) - min(ends, default=0))


def render(data: Mapping[str, Any]) -> str:
    pages = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"figure": _figure, "dollars": dollars}
    standings = data["standings"]
    ranks, rated = (
        {row["name"]: row["rank"] for row in standings},
        [r for r in standings if r["rating"] is not None],
    )
    spenders = {key: [row for row in rated if row[key]] for key in ("cost_usd", "tokens")}
    return pages.get_template("page.html").render(
        data,
        headline=words.headline(data),
        spent=words.spend(data),
        charts=charts,
        ranks=ranks,
        cross=_cross_table(data),
        rating_scale=_scale(standings, "low", "high"),
        spenders=spenders,
        curves=[
            (curve, [point | {"rank": ranks[point["name"]]} for point in curve["points"]])
            for curve in data["budget_curves"]
        ],
    )
