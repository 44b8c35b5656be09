"""A bench's results, progress and forecast in a terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tokenbrawl.replays.bench.plan import Sitting
from tokenbrawl.replays.bench.report import tables_of, title_of
from tokenbrawl.replays.bench.tables import Data, Laid
from tokenbrawl.replays.summary import dollars
from tokenbrawl.replays.tournament.words import spend
from tokenbrawl.server.bench.forecast import USUAL_REPLY
from tokenbrawl.server.cli import driving
from tokenbrawl.server.cli.standings import print_limit
from tokenbrawl.server.cli.terminal import one_line


class Progress(driving.Progress[Sitting]):
    unit = "tasks"


def _table(laid: Laid, named: bool, ranked: bool) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for _ in range(named):
        table.add_column("agent", overflow="fold")
    for heading in laid.headings:
        table.add_column(heading, justify="right", overflow="fold")
    last = None
    for agent, cells in laid.rows:
        rank = f"{agent['rank'] or '-'} " * ranked
        name = "" if agent is last else f"{rank}{one_line(agent['name'])} ({agent['kind']})"
        figures = (Text.assemble(cell.text, (f" ({cell.small})" * bool(cell.small), "dim")) for cell in cells)
        table.add_row(*[Text(name)] * named, *figures)
        last = agent
    return table


def print_suite(out: Console, suite: Data) -> None:
    agents = suite["agents"]
    alone = "" if agents[1:] else f": {one_line(agents[0]['name'])} ({agents[0]['kind']})"
    out.print(title_of(suite) + alone, style="bold underline", soft_wrap=True)
    for number, laid in enumerate(tables_of(suite)):
        if number or not alone:
            out.print(f"\n{laid.title}", style="bold")
        out.print(_table(laid, not alone, number == 0))
        out.print(laid.note, style="dim")
    if suite["frontier"] and not alone:
        out.print(f"\nOn the cost frontier: {one_line(', '.join(suite['frontier']))}.", soft_wrap=True)
    if alone and agents[0]["in_folder"]["cost_usd"] != 0:
        out.print(f"\nIn its folder, with earlier runs. {spend(agents[0]['in_folder'])}", soft_wrap=True)
    for warning in suite["warnings"]:
        out.print(one_line(warning), style="yellow", soft_wrap=True)


def print_suites(out: Console, data: Data) -> None:
    for suite in data["suites"]:
        print_suite(out, suite)
        out.print()


def print_forecast(out: Console, data: Data) -> None:
    out.print(f"{data['suite'].capitalize()}: {one_line(data['name'])} ({data['kind']})", style="bold")
    out.print(", ".join(f"{name} ({count:,})" for name, count in data["cells"].items()))
    out.print(f"{data['tasks_done']:,} tasks are done, and {data['tasks_left']:,} are left.")
    if data["at_most"]["calls"]:
        table = Table("", box=None, pad_edge=False, header_style="dim")
        for heading in ("calls", "tokens in", "tokens out", "cost"):
            table.add_column(heading, justify="right", no_wrap=True)
        for label, row in (("perfect play", data["perfect_play"]), ("at most", data["at_most"])):
            counts = (f"{row[key]:,}" for key in ("calls", "input_tokens", "output_tokens"))
            table.add_row(label, *counts, dollars(row["cost_usd"]))
        out.print(table)
        out.print(
            f"The first is an estimate, for replies of {USUAL_REPLY} tokens and no caching. The second is "
            "for the longest games possible, every reply at its cap, and a token a byte of prompt."
        )
    print_limit(out, data)
