"""The `tokenbrawl` command. Command modules import their machinery when they run, to keep `--help` quick."""

import io
import sys
from typing import Annotated

import typer

from tokenbrawl.server.cli import balance, bench, export, host, inspect, matches, reference, tournament, view
from tokenbrawl.server.cli.progress import TerminalWatcher
from tokenbrawl.server.cli.terminal import complain, silence
from tokenbrawl.sim.errors import TokenbrawlError
from tokenbrawl.sim.solving import watcher

app = typer.Typer(
    help="A fighting game that tests how language models spend a thinking budget.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    matches.demo,
    matches.match,
    view.watch,
    view.play,
    export.export,
    inspect.show,
    inspect.verify,
    tournament.tournament,
    tournament.compare,
    bench.bench,
    tournament.report,
    host.serve,
    host.join,
    matches.probe,
    balance.balance,
    reference.rules,
    reference.prompt,
    reference.solution,
):
    app.command()(command)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tokenbrawl {version('tokenbrawl')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    watcher.set(TerminalWatcher())
    try:
        app(prog_name="tokenbrawl")
    except TokenbrawlError as error:
        complain(f"Error: {error}")
        sys.exit(2)
    except BrokenPipeError:
        silence(sys.stdout)
