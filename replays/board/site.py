"""Writing a board's site: its front page, a page for each agent, and its figures, tables and data."""

from collections.abc import Mapping
from typing import Any

from tokenbrawl.replays.analysis.pacing import sentences
from tokenbrawl.replays.board import charts
from tokenbrawl.replays.money.costs import cost_in_words
from tokenbrawl.replays.report import pacing_charts
from tokenbrawl.replays.report.files import ReportWriter
from tokenbrawl.replays.report.page import pages_with
from tokenbrawl.replays.report.site import StoredMatch, entrant_path
from tokenbrawl.replays.runs.bench.suites.pacing import SUITE
from tokenbrawl.replays.runs.bench.tables import Data, Table, TextCell, format_cell, lay_out
from tokenbrawl.sim.core.solving import watcher

_CSV_COLUMNS = (
    *("rank", "name", "kind", "edition", "trust", "reason", "provider", "model", "effort", "max_thought"),
    *(f"{key}{end}" for key in (*sentences.HEADINGS, "thought_share") for end in ("", "_low", "_high")),
    *("accuracy", "accuracy_low", "accuracy_high", "tokens", "cost_usd", "finding"),
)


def _figures(row: Data) -> Data:
    shown = {"timing": "timing", "headroom": "headroom", "instinct_accuracy": "instinct accuracy"}
    return {name: TextCell(*sentences.figure_and_interval(row, key)) for key, name in shown.items()} | {
        "clearly ahead of": len(row["clearly_ahead_of"]),
        "accuracy": row["accuracy"],
        "thought on": sentences.figure_and_interval(row, "thought_share")[0],
        "cost": cost_in_words(row) if row["kind"] != "stand-in" else None,
        "effort": row["effort"],
        "max thought": row["max_thought"],
        "trust": row["trust"],
    }


LEADERBOARD = Table(
    "Leaderboard",
    "Ranked by timing, over 60 matches each. Ranges are 95% intervals. A model is clearly ahead of another "
    "only if a paired test says so. The cost is that of the matches, without their audit.",
    _figures,
)


def _csv_row(row: Data) -> Data:
    accuracy = row.get("accuracy", {})
    flat = {f"accuracy{end}": accuracy.get(end[1:] or "value") for end in ("", "_low", "_high")}
    return {column: flat.get(column, row.get(column)) for column in _CSV_COLUMNS}


def write_site(data: Mapping[str, Any], matches: Mapping[str, StoredMatch], writer: ReportWriter) -> None:
    """Write the site for a board's JSON, which has a `title`. `matches` are those that could get a replay."""
    ranked, scored = (
        [row for row in data["rows"] if row["rank"]],
        [row for row in data["rows"] if row.get("tasks_done")],
    )
    headline = f"Which language models think at the right moments? Edition {data['edition']}."
    with writer.writing():
        writer.logs |= matches
        habits = (habit for row in scored for habit in row["scouting"]["habits"])
        first_match = {match.names[0]: name for name, match in reversed([*matches.items()])}
        examples = [one["log"] for habit in habits for one in habit["examples"]]
        links = writer.add_replays(data, headline, [*examples, *first_match.values()])
        verdicts = {}
        for one in data["differences"]:
            verdicts[one["first"], one["second"]] = (1, one)
            verdicts[one["second"], one["first"]] = (-1, one)
        values = dict(
            data,
            **links,
            ranked=ranked,
            first_match=first_match,
            verdicts=verdicts,
            wording=sentences,
            format_cell=format_cell,
            pages_for={row["name"] for row in scored},
        )
        pages = pages_with(__package__)
        with watcher.get().task("Writing each agent's page") as advance:
            for number, row in enumerate(scored):
                advance(number / len(scored))
                own = pacing_charts.spending(row, ranked if row["rank"] else ())
                tables = lay_out(SUITE.tables, [row])
                page = pages.get_template("agent.html").render(
                    values, root="../", row=row, own=own, tables=tables
                )
                writer.add_file(entrant_path(row["name"]), page.encode())
                writer.add_pictures(own)
        for table in lay_out([LEADERBOARD, *SUITE.tables], ranked):
            caption = f"Tokenbrawl's pacing bench, edition {data['edition']}: {table.title}"
            writer.add_table(table.title, table, caption, ranked=True)
        scatters = charts.timing_against_headroom(ranked) + charts.accuracy_against_cost(ranked)
        page = pages.get_template("board.html").render(values, scatters=scatters)
        writer.add_file("citation.bib", f"{data['citation']}\n".encode())
        standings = list(map(_csv_row, data["rows"]))
        writer.add_results(data, standings, page, scatters + pacing_charts.scores(ranked), "board.json")
