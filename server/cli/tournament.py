"""The commands for many matches: `tournament`, `compare` and `report`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from tokenbrawl.server.cli.options import (
    BankOption,
    GameOption,
    MaxThoughtOption,
    PacingOption,
    PromptOption,
    ReflexOption,
    RetriesOption,
    RulesOption,
    SeedOption,
    SetAOption,
    SetBOption,
    ThoughtsOption,
    agent_settings,
)
from tokenbrawl.server.cli.terminal import JsonFlag, complain, console, one_line, print_json
from tokenbrawl.sim.errors import InputError

DryRunFlag = Annotated[bool, typer.Option("--dry-run", help="Print the plan and the most that it can cost.")]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, or `local` to use every core.")
]
NoProbeFlag = Annotated[bool, typer.Option("--no-probe", help="Play models without probing them first.")]


def tournament(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A tournament file, in TOML.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Its folder.")],
    dry_run: DryRunFlag = False,
    cluster: ClusterOption = None,
    no_probe: NoProbeFlag = False,
    retries: RetriesOption = 6,
    as_json: JsonFlag = False,
) -> None:
    """Run a tournament, or resume it."""
    from tokenbrawl.server.cli import event, running
    from tokenbrawl.server.tournament.file import read_file

    with running.agents_print_to_stderr():
        programme = read_file(file, need_keys=not dry_run and cluster in (None, "local"), hosting=dry_run)
    if dry_run:
        event.dry_run(programme, out, as_json)
    else:
        event.run(programme, out, cluster, not no_probe, retries, as_json)


def compare(
    a: Annotated[str, typer.Argument(metavar="A")],
    b: Annotated[str, typer.Argument(metavar="B")],
    margin: Annotated[float, typer.Option(metavar="ELO", help="A gap too small to matter.")] = 100,
    alpha: Annotated[float, typer.Option(metavar="P", help="The chance of a wrong finding.")] = 0.05,
    max_pairs: Annotated[int, typer.Option(metavar="N", help="Stop here, undecided.")] = 200,
    max_cost: Annotated[float | None, typer.Option(metavar="USD", help="A spending limit.")] = None,
    concurrency: Annotated[int, typer.Option(metavar="N", help="Matches at once.")] = 4,
    game: GameOption = "fighter",
    rules: RulesOption = None,
    seed: SeedOption = 0,
    bank: BankOption = None,
    thoughts: ThoughtsOption = None,
    pacing: PacingOption = None,
    max_thought: MaxThoughtOption = None,
    reflex: ReflexOption = None,
    prompt: PromptOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="[default: a folder in comparisons/]")
    ] = None,
    set_a: SetAOption = None,
    set_b: SetBOption = None,
    dry_run: DryRunFlag = False,
    no_probe: NoProbeFlag = False,
    retries: RetriesOption = 6,
    as_json: JsonFlag = False,
) -> None:
    """Play mirrored pairs until a sequential test finds one agent stronger, or the two close."""
    from tokenbrawl.server.cli import event, running
    from tokenbrawl.server.tournament.file import Options, programme

    if not (0 < margin <= 800 and 0 < alpha < 1):
        raise InputError("--margin must be above 0 and at most 800, and --alpha between 0 and 1.")
    entrants = [agent_settings(a, set_a), agent_settings(b, set_b)]
    if a == b:
        entrants = [
            {"name": f"{a.partition('@')[0]} ({mark})"} | e for mark, e in zip("AB", entrants, strict=True)
        ]
    settings = {"title": "Comparison", "format": "compare", "pairs": max_pairs, "max_cost_usd": max_cost}
    settings |= {"concurrency": concurrency, "game": game, "rules": rules, "seed": seed, "bank": bank}
    settings |= {"thoughts": thoughts, "pacing": pacing, "reflex": reflex, "max_thought": max_thought}
    options = Options.parse({**settings, "prompt": prompt and str(prompt), "entrants": entrants}, "Options")
    with running.agents_print_to_stderr():
        made = programme(options, "Options", ["Agent A", "Agent B"], Path(), not dry_run)
    terms = {"margin": float(margin), "alpha": alpha, "title": " against ".join(made.plan.names)}
    made = replace(made, plan=made.plan.model_copy(update=terms))
    out = out or Path("comparisons", "_".join(made.plan.slugs))
    if dry_run:
        event.dry_run(made, out, as_json)
    else:
        event.run(made, out, None, not no_probe, retries, as_json)


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A tournament's or a bench's folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the files.  [default: DIR/report]")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Verify a folder's logs, print its results, and write its HTML page, CSV files and JSON."""
    from tokenbrawl.replays.bench import report as benches
    from tokenbrawl.replays.bench.plan import benches_under
    from tokenbrawl.replays.report.files import PAGE, Unsound, write_report
    from tokenbrawl.replays.tournament.plan import is_tournament
    from tokenbrawl.server.cli.scores import print_suites
    from tokenbrawl.server.cli.standings import print_standings

    out, event = out or folder / "report", is_tournament(folder)
    if folder.is_file():
        raise InputError(
            f"{folder} is a file, and not a tournament's folder. For one log, use `tokenbrawl show`."
        )
    if not folder.exists():
        raise InputError(f"There is no folder {folder}.")
    if not (event or benches_under(folder)):
        raise InputError(
            f"{folder} is not a tournament's folder, nor a bench's. For loose logs, use `watch` or `verify`."
        )
    try:
        data = (write_report if event else benches.write_report)(folder, out)
    except Unsound as unsound:
        if as_json:
            print_json({"status": "failed", "errors": unsound.problems})
        complain(*(f"FAILED {problem}" for problem in unsound.problems[:10]), str(unsound))
        raise typer.Exit(1) from None
    if as_json:
        print_json(data)
    else:
        (print_standings if event else print_suites)(console(), data)
        print(
            f"Wrote {one_line(str(out / PAGE))}, with matches.csv, decisions.csv and report.json beside it."
        )
