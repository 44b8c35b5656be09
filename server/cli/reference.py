"""The commands that print what a user may copy and change: `rules` and `prompt`."""

from pathlib import Path
from typing import Annotated

import typer

from tokenbrawl.server.cli.options import BankOption, GameOption, RulesOption, SeedOption
from tokenbrawl.server.cli.terminal import JsonFlag, print_json, safe
from tokenbrawl.sim.errors import InputError, suggest


def rules(
    name: Annotated[str, typer.Argument(metavar="[NAME]")] = "standard",
    game: GameOption = "fighter",
    as_json: JsonFlag = False,
) -> None:
    """Print a shipped ruleset, to copy and change."""
    from tokenbrawl.sim.games import load_game, rulesets

    shipped = rulesets(game)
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
    file: Annotated[Path | None, typer.Option("--prompt", metavar="FILE", help="Your own template.")] = None,
    template: Annotated[bool, typer.Option("--template", help="Print the template, not filled in.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print the prompt for a match's first decision."""
    from tokenbrawl.agents.prompts.template import prompter
    from tokenbrawl.replays.log import Log
    from tokenbrawl.server.setup import arrange
    from tokenbrawl.sim.games import load_game

    loaded = load_game(game, rules)
    header = arrange(loaded, ["bot:random"] * loaded.sides, seed, None, bank, file).header()
    messages = prompter(loaded, header["prompt"]).messages(Log(header, loaded).match, 0)
    if as_json:
        print_json({"template": header["prompt"], "messages": messages})
    elif template:
        print(safe(header["prompt"]), end="")
    else:
        print("\n\n".join(f"[{message['role']}]\n{safe(message['content'])}" for message in messages))
