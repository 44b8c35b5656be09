"""The `bench` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tokenbrawl.server.cli.options import (
    MaxThoughtOption,
    PacingOption,
    ReflexOption,
    RetriesOption,
    SettingsOption,
    ThoughtsOption,
    agent_settings,
)
from tokenbrawl.server.cli.terminal import JsonFlag, complain, console, print_json
from tokenbrawl.server.cli.tournament import ClusterOption, DryRunFlag, NoProbeFlag
from tokenbrawl.sim.errors import InputError

Names = list[str] | None


def _some(help: str) -> Any:
    return typer.Option(metavar="NAMES", help=help)


def _count(help: str, least: int = 1, most: int = 10**9) -> Any:
    return typer.Option(min=least, max=most, metavar="N", help=help)


def bench(
    suite: Annotated[
        str, typer.Argument(metavar="SUITE", help="fighter, chopsticks, farm, battle or wager.")
    ],
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="Any agent that `match` takes.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A folder, which other agents and suites may share.")
    ],
    mode: Annotated[
        Names,
        _some(
            "Chopsticks: bench-a, benchx-a, benchx-b, bench-a-o, benchx-o, bench-c, or all. "
            "[default: bench-a,benchx-o]"
        ),
    ] = None,
    family: Annotated[
        Names, _some("Chopsticks: strict-tag, no-examples, json, natural-language, minimal. [default: all]")
    ] = None,
    variant: Annotated[Names, _some("Farm and Battle: some of the four. [default: all]")] = None,
    framing: Annotated[
        Names, _some("The fighter, Farm and Battle: neutral, terse, high-stakes. [default: all]")
    ] = None,
    cap: Annotated[
        Names,
        typer.Option(
            metavar="N",
            help="The most tokens for a reply. The fighter takes several. [default: 8,64,512,2048 there]",
        ),
    ] = None,
    bank: Annotated[int | None, _count("A Token Bank for each task. [default: none]", 0)] = None,
    thoughts: ThoughtsOption = None,
    pacing: PacingOption = None,
    max_thought: MaxThoughtOption = None,
    reflex: ReflexOption = None,
    limit: Annotated[int | None, _count("A sample: the first N positions, scenarios or questions.")] = None,
    samples: Annotated[
        int | None, _count("Askings of a mixed position, or in bench-a-o. [default: 16]", 0, 1000)
    ] = None,
    rounds: Annotated[int | None, _count("Of the suite in bench-c. [default: 3]", 1, 30)] = None,
    play_out: Annotated[bool, typer.Option("--play-out", help="Farm and Battle: do not stop early.")] = False,
    seed: Annotated[int, _count("Picks random starts, questions and the bots' choices.", 0)] = 0,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="A limit for this agent's folder, over all its runs.")
    ] = None,
    concurrency: Annotated[int, _count("Tasks at once.", 1, 2000)] = 8,
    settings: SettingsOption = None,
    dry_run: DryRunFlag = False,
    cluster: ClusterOption = None,
    no_probe: NoProbeFlag = False,
    retries: RetriesOption = 6,
    as_json: JsonFlag = False,
) -> None:
    """Run an agent on a graded suite, or resume it. An option may list several names, with commas."""
    import asyncio

    from tokenbrawl.replays.bench.results import Paper, section
    from tokenbrawl.server.bench import opening
    from tokenbrawl.server.bench.forecast import forecast
    from tokenbrawl.server.bench.suites import Choice
    from tokenbrawl.server.cli import driving, running, scores
    from tokenbrawl.server.cli.standings import quoted
    from tokenbrawl.server.retry import for_this_terminal

    if max_cost is not None and not 0 <= max_cost < float("inf"):
        raise InputError("--max-cost must be a number of dollars, 0 or more.")
    names = (mode or (), family or (), variant or (), framing or ())
    choice = Choice(
        *names,
        _caps(cap),
        samples,
        rounds,
        play_out or None,
        bank,
        limit,
        seed,
        thoughts,
        pacing,
        reflex,
        max_thought,
    )
    need_key = not dry_run and cluster in (None, "local")
    with running.agents_print_to_stderr():
        made = opening.programme(
            suite, agent_settings(agent, settings), choice, concurrency, max_cost, need_key
        )
    if dry_run:
        data = forecast(opening.survey(out, made.plan), max_cost)
        print_json(data) if as_json else scores.print_forecast(console(), data)
        return
    with opening.claim(out, made.plan) as folder, running.agents_print_to_stderr():
        patience = for_this_terminal(retries)
        progress = asyncio.run(driving.drive(made, folder, scores.Progress, cluster, not no_probe, patience))
        results = section([Paper(folder.path, folder.event.plan).read()])
    if as_json:
        about = {key: results[key] for key in ("suite", "seed", "play_out", "measure", "contest", "warnings")}
        print_json(about | results["agents"][0] | {"folder": str(folder.path)})
    elif results["agents"][0]["tasks_done"]:
        scores.print_suite(console(), results)
    complain(*progress.runner.notes[progress.told :])
    if not folder.event.finished:
        progress.suspend()
    if not as_json:
        print(f"\nFor the page, with other agents beside it: tokenbrawl report {quoted(out)}")


def _caps(given: Names) -> list[int]:
    words = [word.strip() for text in given or () for word in text.split(",")]
    for word in words:
        if not (word.isascii() and word.isdecimal() and len(word) < 10 and word[0] != "0"):
            raise InputError(f"--cap takes whole numbers of tokens above 0, such as 512, not {word!r}.")
    return list(map(int, words))
