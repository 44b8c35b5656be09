"""Printing the forecast of a dry run."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.text import Text

from tokenbrawl.replays.money.costs import dollars
from tokenbrawl.server.match.completions import MOST_COMPLETIONS
from tokenbrawl.server.money.bounds import USUAL_REPLY
from tokenbrawl.server.terminal.output import one_line
from tokenbrawl.server.terminal.standings import _table


def print_bench_dry_run(out: Console, data: Mapping[str, Any]) -> None:
    out.print(f"{data['suite'].capitalize()}: {one_line(data['name'])} ({data['kind']})", style="bold")
    out.print(f"In groups: {', '.join(data['cells'])}.", style="dim")
    left = data["tasks_left"]
    print_bounds(out, data, left, f"{data['tasks_done']:,} tasks are done, and {left:,} are left. At most:")


def print_tournament_dry_run(out: Console, data: Mapping[str, Any]) -> None:
    fewest, most = data["matches_left"]
    left = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    each = f"sets of {data['best_of']}" if data["best_of"] else f"{data['pairs']:,} pairs a meeting"
    plan = f"{data['format']}, {len(data['entrants'])} entrants, {each}"
    out.print(f"{one_line(data['title'])}: {plan}.", style="bold", soft_wrap=True)
    print_bounds(out, data, most, f"{data['matches_done']:,} matches are done, and {left} are left. At most:")


def print_signup_dry_run(out: Console, data: Mapping[str, Any]) -> None:
    """Print the dry run of an event with sign-up. Its strategies are alike, so one figure serves."""
    signup, (fewest, most) = data["signup"], data["matches_left"]
    each = signup["one_strategy_in_one_match"]
    low, high = (
        (2 * count + signup["practice_matches"]) * (each["likely_cost_usd"] or 0) for count in (fewest, most)
    )
    out.print(
        f"{one_line(data['title'])}: {data['format']}, if all {signup['places']} places are taken.",
        style="bold",
    )
    matches = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    practice = (
        f", and up to {signup['practice_matches']:,} for practice" if signup["practice_matches"] else ""
    )
    out.print(f"That is {matches} matches{practice}.")
    if each["calls"]:
        out.print(
            f"One strategy in one match makes at most {each['calls']:,} calls, and costs at most "
            f"{dollars(each['cost_usd'])}, and probably {dollars(each['likely_cost_usd'] or 0)}. "
            f"At that rate the whole event costs {dollars(low)} to {dollars(high)}. "
            "Those are for matches that run their full length, and most end sooner.",
            soft_wrap=True,
        )
    if data["max_cost_usd"] is not None and low > data["max_cost_usd"]:
        out.print("A full event may reach its limit. Play then waits until you raise that in the console.")
    _print_limit(out, {**data, "uncalibrated": []})


def print_bounds(out: Console, data: Mapping[str, Any], matches: int, heading: str) -> None:
    """Print a dry run's table of the most that each entrant can use and cost, in this many matches in all."""
    out.print(heading)
    table = _table("entrant", "kind", "matches", "calls", "tokens in", "tokens out", "cost")
    totals = data["at_most"] | {"name": "all", "kind": "", "matches": matches}
    for row in (*data["entrants"], totals):
        counts = (f"{row[key]:,}" for key in ("matches", "calls", "input_tokens", "output_tokens"))
        table.add_row(Text(one_line(row["name"])), row["kind"], *counts, dollars(row["cost_usd"]))
    out.print(table)
    if totals["cost_usd"] is None:
        out.print(
            "For a cost, give each model a `price` in dollars for a million tokens, as in "
            "{input=1, output=5}."
        )
    if totals["calls"]:
        out.print("That bound is for full-length matches, every bank emptied and a token a byte of prompt.")
    if totals["likely_cost_usd"]:
        out.print(
            f"It will probably cost about {dollars(totals['likely_cost_usd'])}, with no caching, if long "
            f"replies take {USUAL_REPLY} tokens or what calibration has measured.",
            soft_wrap=True,
        )
    _print_limit(out, data)


def _print_limit(out: Console, data: Mapping[str, Any]) -> None:
    """Print the end of a forecast: the caveat about calibration, and what is left of the spending limit."""
    if names := data["uncalibrated"]:
        out.print(
            f"The figures include calibrating {one_line(', '.join(names))}. The bound takes each bank to be "
            "the largest that calibration could give. Most are far smaller; a lower max_thought lowers it."
        )
    if names := data["scaffolds"]:
        out.print(
            f"The bound takes {one_line(', '.join(names))} to make all {MOST_COMPLETIONS} calls that "
            "each reply allows, with the standard prompt. Longer prompts of its own would cost more, so "
            "set a spending limit."
        )
    if data["max_cost_usd"] is not None:
        room = max(0, data["max_cost_usd"] - data["spent_usd"])
        out.print(f"{dollars(room)} of the limit of {dollars(data['max_cost_usd'])} is left.")
        if "signup" not in data and (data["at_most"]["likely_cost_usd"] or 0) > room:
            out.print("So it may stop at the limit. You can then raise that, and resume.")
    out.print("Nobody was called, and no key was checked.")
