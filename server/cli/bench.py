"""The `bench` command."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tokenbrawl.server.cli.options import (
    ClusterOption,
    DryRunFlag,
    JsonFlag,
    MaxThoughtOption,
    NoProbeFlag,
    PacingOption,
    ReflexOption,
    RetriesOption,
    SettingsOption,
    ThoughtsOption,
    agent_settings,
)
from tokenbrawl.server.cli.running import running_agents
from tokenbrawl.server.display.terminal import console, print_json
from tokenbrawl.sim.errors import InputError

if TYPE_CHECKING:
    from tokenbrawl.replays.results import RunResults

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
        Path,
        typer.Option(metavar="DIR", help="The folder for the logs. Other agents and suites may share it."),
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
    variant: Annotated[
        Names, _some("Farm and Battle: which of the game's four variants to run. [default: all]")
    ] = None,
    framing: Annotated[
        Names, _some("The fighter, Farm and Battle: neutral, terse, high-stakes. [default: all]")
    ] = None,
    cap: Annotated[
        Names,
        typer.Option(
            metavar="N",
            help="The most tokens for one reply. The fighter's suite takes several caps, and runs each. "
            "[default: 8,64,512,2048 there]",
        ),
    ] = None,
    bank: Annotated[int | None, _count("A Token Bank for each task. [default: none]", 0)] = None,
    thoughts: ThoughtsOption = None,
    pacing: PacingOption = None,
    max_thought: MaxThoughtOption = None,
    reflex: ReflexOption = None,
    limit: Annotated[int | None, _count("Run only the first N positions, scenarios or questions.")] = None,
    samples: Annotated[
        int | None,
        _count(
            "How many times to ask each position whose best play is a random mix, "
            "and each position in bench-a-o. [default: 16]",
            0,
            1000,
        ),
    ] = None,
    rounds: Annotated[
        int | None, _count("How many times bench-c goes through the suite. [default: 3]", 1, 30)
    ] = None,
    play_out: Annotated[bool, typer.Option("--play-out", help="Farm and Battle: do not stop early.")] = False,
    seed: Annotated[int, _count("Picks random starts, questions and the bots' choices.", 0)] = 0,
    max_cost: Annotated[
        float | None,
        typer.Option(
            metavar="USD", help="A spending limit for this agent's folder, counted over all its runs."
        ),
    ] = None,
    concurrency: Annotated[int, _count("How many tasks to run at once.", 1, 2000)] = 8,
    settings: SettingsOption = None,
    dry_run: DryRunFlag = False,
    cluster: ClusterOption = None,
    no_probe: NoProbeFlag = False,
    retries: RetriesOption = 6,
    as_json: JsonFlag = False,
) -> None:
    """Score an agent on a suite of graded tasks, or resume that.

    An option that takes NAMES can list several, with commas between them.
    """
    from tokenbrawl.replays.bench.tasks import BenchOptions
    from tokenbrawl.server.bench.api import play_bench
    from tokenbrawl.server.bench.config import bench_config
    from tokenbrawl.server.bench.forecast import forecast
    from tokenbrawl.server.display.bench_results import print_forecast
    from tokenbrawl.server.interrupts import blocking

    chosen: dict[str, Any] = {"mode": mode, "family": family, "variant": variant, "framing": framing}
    chosen |= {"cap": _caps(cap), "samples": samples, "rounds": rounds, "play_out": play_out or None}
    chosen |= {"limit": limit, "seed": seed, "bank": bank, "thoughts": thoughts, "pacing": pacing}
    options = BenchOptions.parse(chosen | {"reflex": reflex, "max_thought": max_thought}, "Options")
    need_key = not dry_run and cluster in (None, "local")
    with running_agents():
        config = bench_config(
            suite, agent_settings(agent, settings), options, concurrency, max_cost, need_key
        )
    if dry_run:
        data = forecast(config, out)
        print_json(data) if as_json else print_forecast(console(), data)
        return
    with running_agents(partial(_print_results, as_json, out)):
        results = blocking(play_bench)(config, out, cluster, not no_probe, retries, progress=True)
    _print_results(as_json, out, results)


def _print_results(as_json: bool, out: Path, results: "RunResults") -> None:
    from tokenbrawl.server.display.bench_results import print_suite
    from tokenbrawl.server.display.standings import quoted

    (suite,) = results.data["suites"]
    if as_json:
        about = {key: suite[key] for key in ("suite", "seed", "play_out", "measure", "contest", "warnings")}
        print_json(about | suite["agents"][0] | {"folder": str(results.path)})
        return
    if suite["agents"][0]["tasks_done"]:
        print_suite(console(), suite)
    if results.finished:
        print(f"\nFor the page, with other agents beside it: tokenbrawl report {quoted(out)}")


def _caps(given: Names) -> list[int]:
    words = [word.strip() for text in given or () for word in text.split(",")]
    for word in words:
        if not (word.isascii() and word.isdecimal() and len(word) < 10 and word[0] != "0"):
            raise InputError(f"--cap takes whole numbers of tokens above 0, such as 512, not {word!r}.")
    return list(map(int, words))
