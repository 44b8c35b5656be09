"""The commands that call agents: `demo`, `match` and `probe`."""

from pathlib import Path
from typing import Annotated

import typer

from tokenbrawl.server.cli.options import (
    BankOption,
    GameOption,
    RulesOption,
    SeedOption,
    agent_settings,
    opening_of,
)
from tokenbrawl.server.cli.terminal import JsonFlag, console, dollars, one_line, print_json

OutOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The Command Log.  [default: a new file in matches/]")
]
_SETTING = "such as pacing=even or key_env=MY_KEY. Repeatable."


def demo(seed: SeedOption = 6, out: OutOption = None, as_json: JsonFlag = False) -> None:
    """Play two scripted stand-ins, with no key or network."""
    from tokenbrawl.server.cli import running, transcript
    from tokenbrawl.server.setup import arrange
    from tokenbrawl.sim.games import load_game

    log = running.run(arrange(load_game("fighter"), ("standin:saver", "standin:spender"), seed), out)
    if as_json:
        print_json(log.summary(grades=True) | {"log": str(log.path)})
    else:
        transcript.print_transcript(console(), log)


def match(
    a: Annotated[str, typer.Argument(metavar="A", help="Side 0, on the left.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Side 1, on the right.")],
    game: GameOption = "fighter",
    rules: RulesOption = None,
    seed: SeedOption = 0,
    opening: Annotated[
        str | None, typer.Option(metavar="LEFT,RIGHT,METER", help="An opening in place of the seed's.")
    ] = None,
    bank: BankOption = None,
    prompt: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own prompt template.")] = None,
    out: OutOption = None,
    set_a: Annotated[
        list[str] | None,
        typer.Option("-a", "--set-a", metavar="KEY=VALUE", help=f"A setting for A, {_SETTING}"),
    ] = None,
    set_b: Annotated[
        list[str] | None, typer.Option("-b", "--set-b", metavar="KEY=VALUE", help="A setting for B.")
    ] = None,
    retries: Annotated[
        int, typer.Option(min=0, metavar="N", help="Retries of a failed call before the match is suspended.")
    ] = 6,
    as_json: JsonFlag = False,
) -> None:
    """Play one match, or resume it, and write its Command Log.

    \b
    Agents:
      bot:random  bot:rush  bot:turtle  bot:spacing  bot:adaptive
      bot:oracle  bot:oracle:0.25   (with that share of random moves)
      standin:saver  standin:spender
      anthropic:MODEL  openai:MODEL   (add @BASE_URL for any compatible server)
      openrouter:MODEL  ollama:MODEL  groq:MODEL  gemini:MODEL
      python:FILE_OR_MODULE:CLASS
    """
    from tokenbrawl.server.cli import outcome, running
    from tokenbrawl.server.setup import arrange
    from tokenbrawl.sim.games import load_game

    specs = (agent_settings(a, set_a), agent_settings(b, set_b))
    with running.agents_print_to_stderr():
        bout = arrange(load_game(game, rules), specs, seed, opening_of(opening), bank, prompt)
    log = running.run(bout, out, retries)
    if as_json:
        print_json(log.summary() | {"log": str(log.path)})
    else:
        # Grading may mean a first solve, which a script that wants only the result should not wait for.
        screen = console()
        outcome.print_outcome(
            screen, log, outcome.graded_summary(log) if screen.is_terminal else log.summary()
        )


def probe(
    agent: Annotated[str, typer.Argument(metavar="AGENT")],
    settings: Annotated[
        list[str] | None, typer.Option("-a", "--set", metavar="KEY=VALUE", help=f"A setting, {_SETTING}")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check with three calls that an agent is fit to play.

    It shows whether the endpoint works, is metered, obeys a cap and can answer in Reflex Mode.
    """
    from rich.text import Text

    from tokenbrawl.server.cli import running

    report = running.run_probe(agent_settings(agent, settings))
    if as_json:
        print_json(report)
    else:
        out = console()
        out.print(f"{one_line(report['agent'])} ({report['kind']})", style="bold")
        for check in report["checks"]:
            style = {"pass": "green", "warn": "yellow", "fail": "bold red"}[check["status"]]
            line = f"  {check['check']:<9} {one_line(check['detail'])}"
            out.print(Text.assemble("  ", (check["status"], style), line), soft_wrap=True)
        if report["calls"]:
            cost = dollars(report["cost_usd"])
            out.print(f"{len(report['calls'])} calls, {report['tokens']:,} tokens, cost {cost}")
    raise typer.Exit(0 if report["ok"] else 1)
