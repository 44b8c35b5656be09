"""Options that several commands share, and reading their values."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from tokenbrawl.sim.errors import InputError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
DryRunFlag = Annotated[bool, typer.Option("--dry-run", help="Print the plan and the most that it can cost.")]
NoProbeFlag = Annotated[bool, typer.Option("--no-probe", help="Play models without probing them first.")]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, or `local` to use every core.")
]
GameOption = Annotated[
    str, typer.Option("--game", metavar="G", help="fighter, chopsticks, farm, battle or wager.")
]
RulesOption = Annotated[
    str | None, typer.Option("--rules", metavar="FILE", help="A rules file, or a shipped ruleset's name.")
]
SeedOption = Annotated[int, typer.Option(metavar="N", help="Picks the opening and the bots' random choices.")]
BankOption = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Each agent's Token Bank.  [default: 6000 in the fighter, else none]",
        show_default=False,
    ),
]
ThoughtsOption = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Size each agent's bank to itself: an instinct for every decision, and N of its "
        "typical thoughts. "
        "It implies --pacing ask, and first pays for five thoughts to measure them.",
    ),
]
PacingOption = Annotated[
    str | None,
    typer.Option(
        metavar="HOW",
        help="own: one reply a decision, as long as it likes. ask: a cheap instinct, which "
        "may buy a thought. "
        "even: an equal share of the bank for each reply.  [default: own]",
    ),
]
ReflexOption = Annotated[
    str | None,
    typer.Option(
        metavar="BOT", help="A bot that plays for an agent whose bank is empty, such as bot:random."
    ),
]
MaxThoughtOption = Annotated[
    int | None,
    typer.Option(metavar="N", help="The most tokens for one thought.  [default with --thoughts: 32000]"),
]
OutOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The Command Log.  [default: a new file in matches/]")
]
RetriesOption = Annotated[
    int, typer.Option(min=0, metavar="N", help="Retries of a failed call before the match is suspended.")
]
SETTING = "such as effort=low or key_env=MY_KEY. Repeatable."
SettingsOption = Annotated[
    list[str] | None, typer.Option("-a", "--set", metavar="KEY=VALUE", help=f"An agent's setting, {SETTING}")
]
SetAOption = Annotated[
    list[str] | None, typer.Option("-a", "--set-a", metavar="KEY=VALUE", help=f"A setting for A, {SETTING}")
]
SetBOption = Annotated[
    list[str] | None, typer.Option("-b", "--set-b", metavar="KEY=VALUE", help="A setting for B.")
]
PromptOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Your own prompt template.")]

_TEXT_SETTINGS = ("name", "key_env")


def agent_settings(agent: str, pairs: list[str] | None) -> dict[str, Any]:
    """An agent with its `KEY=VALUE` settings. Keys may be dotted; a value is TOML, or else plain text."""
    settings: dict[str, Any] = {}
    for pair in pairs or []:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or not key:
            raise InputError("Write each agent setting as KEY=VALUE, such as pacing=even.")
        *path, last = key.split(".")
        table = settings
        for part in path:
            table = table.setdefault(part, {})
            if not isinstance(table, dict):
                raise InputError(f"The setting {key} clashes with an earlier value for {part}.")
        try:
            table[last] = text if key in _TEXT_SETTINGS else tomllib.loads(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            if text.startswith(("{", "[")):
                raise InputError(f"The value of {key} is not TOML. Write a table like {{a = 1}}.") from None
            table[last] = text
    return settings | {"agent": agent}


def opening_of(text: str | None) -> tuple[int, ...] | None:
    if text and re.fullmatch(r"[0-9]{2}-[0-9]{2}", text):
        return tuple(map(int, text.replace("-", "")))
    try:
        return None if text is None else tuple(int(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"The opening {text!r} is not whole numbers with commas, such as 2,5,0.") from None
