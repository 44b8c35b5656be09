"""The commands that print what a user may copy or look up: `rules`, `prompt` and `solution`."""

from pathlib import Path
from typing import Annotated

import typer

from tokenbrawl.server.cli.options import BankOption, GameOption, PacingOption, RulesOption, SeedOption
from tokenbrawl.server.cli.terminal import JsonFlag, print_json, safe
from tokenbrawl.sim.errors import InputError, suggest


def rules(
    name: Annotated[str, typer.Argument(metavar="NAME")] = "standard",
    game: GameOption = "fighter",
    as_json: JsonFlag = False,
) -> None:
    """Print a shipped ruleset, to copy and change."""
    from tokenbrawl.sim.games import NAMES, load_game, rulesets

    shipped = rulesets(game)
    if name in NAMES:
        raise InputError(f"{name!r} is a game, not a ruleset. Did you mean --game {name}?")
    if name not in shipped:
        raise InputError(f"No shipped ruleset is called {name!r}. {suggest(name, shipped)}")
    if as_json:
        print_json(load_game(game, name).rules)
    else:
        print(shipped[name].read_text(encoding="utf-8"), end="")


def prompt(
    game: GameOption = "fighter",
    rules: RulesOption = None,
    seed: SeedOption = 0,
    bank: BankOption = None,
    pacing: PacingOption = None,
    thought: Annotated[
        bool, typer.Option("--thought", help="Under ask, print the thought's prompt.")
    ] = False,
    file: Annotated[Path | None, typer.Option("--prompt", metavar="FILE", help="Your own template.")] = None,
    wording: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of a bench's families or framings.")
    ] = None,
    template: Annotated[bool, typer.Option("--template", help="Print the template, not filled in.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print the prompt for a match's first decision."""
    from tokenbrawl.agents.prompts.template import prompter, shipped_templates
    from tokenbrawl.replays.log import Log
    from tokenbrawl.server.bench.suites import FORMS
    from tokenbrawl.server.setup import arrange
    from tokenbrawl.server.sides import shared_settings
    from tokenbrawl.sim.answer import Answer
    from tokenbrawl.sim.games import load_game, make_game

    loaded = load_game(game, rules)
    if wording in FORMS and "answer" in loaded.rules:
        loaded = make_game(game, {**loaded.rules, "answer": FORMS[wording]})
    shared = shared_settings(bank=bank, pacing="ask" if thought and pacing is None else pacing)
    header = arrange(loaded, ["bot:random"] * loaded.sides, seed, None, shared, file).header()
    if shared.pacing == "ask" and header["agents"][0]["bank"] is None:
        raise InputError("The pacing ask needs a Token Bank. Give one with --bank.")
    if wording is not None:
        if wording not in (shipped := shipped_templates(game)):
            raise InputError(f"{game} has no wording {wording!r}. {suggest(wording, shipped)}")
        header["prompt"] = shipped[wording]
    match = Log(header, loaded).match
    if thought:
        match.rule(0, Answer("THINK: yes"))
        if match.phase(0) != "thought":
            raise InputError(
                "There is no thought to print: it takes the pacing ask, and a bank that can buy one."
            )
    messages = prompter(loaded, header["prompt"]).messages(match, 0)
    if as_json:
        print_json({"template": header["prompt"], "messages": messages})
    elif template:
        print(safe(header["prompt"]), end="")
    else:
        print("\n\n".join(f"[{message['role']}]\n{safe(message['content'])}" for message in messages))


def solution(
    game: Annotated[str, typer.Argument(metavar="GAME", help="chopsticks, the one with a table so small.")],
    position: Annotated[str | None, typer.Argument(metavar="POSITION", help="Such as 12-01.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the solver's table, or one position's moves."""
    from tokenbrawl.sim.chopsticks import table
    from tokenbrawl.sim.chopsticks.moves import POSITIONS, moves, written

    if game != "chopsticks":
        raise InputError(
            "Only chopsticks has a table to print, as in `tokenbrawl solution chopsticks 12-01`."
        )
    chosen = [found for found in POSITIONS if position in (None, written(found))]
    if not chosen:
        raise InputError(f"{position!r} is not a position. Write it like 12-01, with digits from 0 to 4.")
    if as_json:
        print_json({"game": game, "positions": {written(found): table.as_data(found) for found in chosen}})
        return
    for found in chosen:
        best = ", ".join(map(written, table.best(found)))
        print(f"{written(found)}  {table.table()[found]!s:<10}  {best and 'best: ' + best}".rstrip())
        for result in moves(found) if position else ():
            print(f"  {written(result)}  {table.after(result)}")
