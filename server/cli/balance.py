"""The `balance` command."""

from typing import Annotated, Any

import typer

from tokenbrawl.server.cli.terminal import JsonFlag, console, one_line, print_json


def balance(
    rules: Annotated[
        str, typer.Argument(metavar="RULES", help="A rules file, or a shipped ruleset's name.")
    ] = "standard",
    matches: Annotated[
        int, typer.Option(min=1, max=10**6, metavar="N", help="Matches for each figure.")
    ] = 3000,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Seeds the test matches.")] = 0,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if there is a warning.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Solve a fighter ruleset and report on its depth."""
    from tokenbrawl.sim.fighter.game import Fighter
    from tokenbrawl.sim.fighter.solver.cache import solution_of
    from tokenbrawl.sim.games import load_game

    game = load_game("fighter", rules)
    assert isinstance(game, Fighter)
    solution = solution_of(game)
    from tokenbrawl.sim.fighter.depth import measure_depth

    report = measure_depth(solution, matches, seed)
    (print_json if as_json else _print_report)(report)
    raise typer.Exit(1 if strict and not report["ok"] else 0)


def _print_report(report: dict[str, Any]) -> None:
    from rich.table import Table
    from rich.text import Text

    out = console()
    out.print(
        f"{one_line(report['rules'])}: {report['situations']:,} situations, {report['states']:,} states, "
        f"{report['openings']:,} openings",
        style="bold",
    )
    table = Table("", "measured", "wanted", "", box=None, padding=(0, 1), pad_edge=False)
    for row in report["measures"]:
        wanted = f"{row['most']:.0%} or less" if row["least"] is None else f"{row['least']:.0%} or more"
        verdict = Text("ok", "green") if row["ok"] else Text("warning", "bold yellow")
        table.add_row(row["name"], f"{row['value']:6.1%} +/-{1.96 * row['error']:5.1%}", wanted, verdict)
    out.print(table)
    scores = sorted(report["short_rules"].items(), key=lambda item: -item[1])
    out.print("Scores against bot:oracle: " + ", ".join(f"{name} {score:.0%}" for name, score in scores))
    out.print(
        "Intervals are 95%. Shares, knockouts and draws are from the optimal mix against itself.", style="dim"
    )
    for warning in report["warnings"]:
        out.print(f"Warning: {warning}", style="yellow")
    if report["ok"]:
        out.print("No warnings.")
