"""The `balance` command."""

from typing import Annotated

import typer

from tokenbrawl.server.cli.options import JsonFlag
from tokenbrawl.server.display.terminal import console, print_json


def balance(
    rules: Annotated[
        str,
        typer.Argument(
            metavar="RULES", help="The rules to check, as a file or the name of a built-in ruleset."
        ),
    ] = "standard",
    matches: Annotated[
        int,
        typer.Option(min=1, max=10**6, metavar="N", help="Simulate this many matches for each measurement."),
    ] = 3000,
    seed: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="The seed picks the random choices in the simulated matches."),
    ] = 0,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with status 1 if there is a warning.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Solve a fighter ruleset, and check that it rewards skill."""
    from tokenbrawl.server.display.checks import print_balance
    from tokenbrawl.sim.fighter.game import Fighter
    from tokenbrawl.sim.fighter.solver.cache import solution_of
    from tokenbrawl.sim.games import load_game

    game = load_game("fighter", rules)
    assert isinstance(game, Fighter)
    solution = solution_of(game)
    from tokenbrawl.sim.fighter.depth import measure_depth

    report = measure_depth(solution, matches, seed)
    print_json(report) if as_json else print_balance(console(), report)
    raise typer.Exit(1 if strict and not report["ok"] else 0)
