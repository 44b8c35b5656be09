"""The commands that call agents: `demo`, `match` and `probe`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from tokenbrawl.server.cli.options import (
    BankOption,
    GameOption,
    MaxThoughtOption,
    OutOption,
    PacingOption,
    PromptOption,
    ReflexOption,
    RetriesOption,
    RulesOption,
    SeedOption,
    SetAOption,
    SetBOption,
    SettingsOption,
    ThoughtsOption,
    agent_settings,
    opening_of,
)
from tokenbrawl.server.cli.terminal import JsonFlag, console, one_line, print_json
from tokenbrawl.sim.errors import InputError


def demo(
    seed: SeedOption = 59,
    out: OutOption = None,
    no_window: Annotated[bool, typer.Option("--no-window", help="Print the transcript instead.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Watch two scripted stand-ins fight, with no key or network."""
    from tokenbrawl.server.cli import outcome, running, transcript, view
    from tokenbrawl.server.setup import arrange
    from tokenbrawl.server.sides import shared_settings
    from tokenbrawl.sim.games import load_game

    stand_ins = ("standin:saver", "standin:spender")
    log = running.run(arrange(load_game("fighter"), stand_ins, seed, None, shared_settings(thoughts=6)), out)
    if as_json:
        print_json(log.summary(grades=True) | {"log": str(log.path)})
    elif no_window or not _has_display():
        transcript.print_transcript(console(), log)
    else:
        outcome.print_outcome(console(), log, log.summary(grades=True))
        view.watch(str(log.path))


def _has_display() -> bool:
    from tokenbrawl.viewer.window import has_display

    return has_display()


def match(
    a: Annotated[str, typer.Argument(metavar="A", help="Side 0, on the left.")],
    b: Annotated[
        str | None, typer.Argument(metavar="B", help="Side 1, on the right. A game for one has none.")
    ] = None,
    game: GameOption = "fighter",
    rules: RulesOption = None,
    seed: SeedOption = 0,
    opening: Annotated[
        str | None,
        typer.Option(metavar="LEFT,RIGHT,METER", help="In place of the seed's. In Chopsticks, AB-CD."),
    ] = None,
    bank: BankOption = None,
    thoughts: ThoughtsOption = None,
    pacing: PacingOption = None,
    max_thought: MaxThoughtOption = None,
    reflex: ReflexOption = None,
    prompt: PromptOption = None,
    out: OutOption = None,
    set_a: SetAOption = None,
    set_b: SetBOption = None,
    retries: RetriesOption = 6,
    watch: Annotated[bool, typer.Option("--watch", help="Show the match live, in a window.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Play one match, or resume it, and write its Command Log.

    \b
    Agents:
      bot:random  bot:rush  bot:turtle  bot:spacing  bot:adaptive
      bot:oracle  bot:oracle:0.25   (with that share of random moves)
      standin:saver  standin:spender  standin:random
      bot:planner  bot:switcher  bot:explorer  bot:stubborn   (Farm and Battle)
      anthropic:MODEL  openai:MODEL   (add @BASE_URL for any compatible server)
      openrouter:MODEL  ollama:MODEL  groq:MODEL  gemini:MODEL
      python:FILE_OR_MODULE:CLASS
    """
    from tokenbrawl.server.cli import outcome, running, view
    from tokenbrawl.server.setup import arrange
    from tokenbrawl.server.sides import shared_settings
    from tokenbrawl.sim.games import load_game

    if set_b and b is None:
        raise InputError("-b is for a second agent, and there is none. Use -a.")
    if watch and not _has_display():
        raise InputError("There is no display for --watch. Leave it out, and `export` the log afterwards.")
    specs = [agent_settings(a, set_a)] + ([] if b is None else [agent_settings(b, set_b)])
    shared = shared_settings(
        bank=bank, thoughts=thoughts, pacing=pacing, reflex=reflex, max_thought=max_thought
    )
    with running.agents_print_to_stderr():
        bout = arrange(load_game(game, rules), specs, seed, opening_of(opening), shared, prompt)
    windows = []
    try:
        log = running.run(
            bout, out, retries, (lambda log: windows.append(view.spectate(log))) if watch else None
        )
    except typer.Exit:
        for window in windows:
            window.terminate()
        raise
    if as_json:
        print_json(log.summary() | {"log": str(log.path)})
    else:
        # Grading may mean a first solve, which a script that wants only the result should not wait for.
        screen = console()
        outcome.print_outcome(
            screen, log, outcome.graded_summary(log) if screen.is_terminal else log.summary()
        )
    sys.stdout.flush()
    with suppress(KeyboardInterrupt):
        for window in windows:
            window.wait()


def probe(
    agent: Annotated[str, typer.Argument(metavar="AGENT")],
    settings: SettingsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Check with three calls that an agent is fit to play.

    It shows whether the endpoint works, is metered, obeys a cap and can answer in Reflex Mode.
    """
    from rich.text import Text

    from tokenbrawl.replays.summary import dollars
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
