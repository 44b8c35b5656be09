"""The commands that open a window: `watch` and `play`."""

import subprocess
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tokenbrawl.server.cli.options import (
    BankOption,
    MaxThoughtOption,
    OutOption,
    PacingOption,
    ReflexOption,
    RetriesOption,
    RulesOption,
    SettingsOption,
    ThoughtsOption,
    agent_settings,
)
from tokenbrawl.server.cli.terminal import JsonFlag, complain, console, print_json
from tokenbrawl.sim.errors import InputError

if TYPE_CHECKING:
    from tokenbrawl.replays.log import Log
    from tokenbrawl.server.cli.seats import FileSeat
    from tokenbrawl.sim.game import Game
    from tokenbrawl.viewer.replay import Branch
    from tokenbrawl.viewer.window import Screen, Window

    First = Callable[[Window, Branch], Screen]


class SideName(StrEnum):
    A = "A"
    B = "B"


def watch(
    target: Annotated[str, typer.Argument(metavar="LOG_OR_FOLDER_OR_URL")],
    tick: Annotated[int | None, typer.Option(min=0, metavar="N", help="Start a log at this tick.")] = None,
) -> None:
    """Replay a match in a window, or pick one from a folder, a tournament or a server."""
    from tokenbrawl.server.cli.seats import seats
    from tokenbrawl.viewer import window
    from tokenbrawl.viewer.duel import brancher

    first = _server(target) if "://" in target else _on_disk(Path(target), tick)
    with seats() as opened:
        window.show(lambda frame: first(frame, brancher(frame, opened.take_over)))
    _name_takeovers(opened.all)


def _server(url: str) -> "First":
    from tokenbrawl.server.cli.spectate import first_screen
    from tokenbrawl.server.host.spectating import Link
    from tokenbrawl.viewer.window import has_display

    if not has_display():
        raise InputError(
            "There is no display to open a window on. A browser shows the standings at that address."
        )
    link = Link(url)
    return lambda window, branch: first_screen(window, link, branch)


def _on_disk(path: Path, tick: int | None) -> "First":
    from tokenbrawl.replays.tournament.plan import is_tournament
    from tokenbrawl.viewer.feed import Feed
    from tokenbrawl.viewer.picker import browse
    from tokenbrawl.viewer.replay import Replay
    from tokenbrawl.viewer.sources import FileSource
    from tokenbrawl.viewer.window import require_display

    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_dir() and not is_tournament(path) and not any(path.rglob("*.tbr")):
        raise InputError(f"There is no .tbr file under {path}.")
    require_display()
    if path.is_dir():
        return lambda window, branch: browse(window, path, branch)
    feed = Feed(FileSource(path))
    feed.opened()
    return lambda window, branch: Replay(window, feed, branch, tick)


def _name_takeovers(taken: list["FileSeat"]) -> None:
    for path, log in {seat.log.path: seat.log for seat in taken}.items():
        complain(f"Your takeover is in {path}{'' if log.finished else ', unfinished'}.")


def spectate(log: "Log") -> subprocess.Popen[bytes]:
    """Follow a running match from another process, so that nothing in the window can cost a reply."""
    from tokenbrawl.viewer.games import KITS

    game = log.match.game
    tick = len(log.match.steps) * KITS[game.name].pace(game) * (not log.finished)
    command = [
        sys.executable,
        "-P",
        "-m",
        "tokenbrawl.server",
        "watch",
        f"--tick={tick}",
        "--",
        str(log.path),
    ]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


def _playable(name: str | None, rules: str | None, play_out: bool) -> "Game[Any]":
    from tokenbrawl.sim.games import DEFAULT_GAME, load_game, make_game
    from tokenbrawl.viewer.games import KITS

    game = load_game(DEFAULT_GAME if name is None else name, rules)
    if KITS[game.name].choices is None:
        raise InputError(
            f"A person cannot play {game.name}. "
            f"Run `tokenbrawl match AGENT --game {game.name} --watch` to see an agent play it."
        )
    if play_out and "play_out" not in game.rules:
        raise InputError(f"A match of {game.name} is never stopped early. Leave out --play-out.")
    return make_game(game.name, {**game.rules, "play_out": True}) if play_out else game


def play(
    opponent: Annotated[
        str | None,
        typer.Argument(metavar="OPPONENT", help="Any agent that `match` takes. A game for one has none."),
    ] = None,
    game_name: Annotated[
        str | None,
        typer.Option("--game", metavar="G", help="fighter, chopsticks, farm or battle.  [default: fighter]"),
    ] = None,
    side: Annotated[
        SideName, typer.Option(case_sensitive=False, help="Yours. A is on the left.")
    ] = SideName.A,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Yours, for the log.")] = "player",
    rules: RulesOption = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Picks the opening.  [default: 0]")] = None,
    play_out: Annotated[bool, typer.Option("--play-out", help="Do not stop Farm or Battle early.")] = False,
    bank: BankOption = None,
    thoughts: ThoughtsOption = None,
    pacing: PacingOption = None,
    max_thought: MaxThoughtOption = None,
    reflex: ReflexOption = None,
    origin: Annotated[
        Path | None, typer.Option("--from", metavar="LOG", help="Take over in this match.")
    ] = None,
    decision: Annotated[int | None, typer.Option(metavar="N", help="Where to take over.")] = None,
    out: OutOption = None,
    settings: SettingsOption = None,
    retries: RetriesOption = 6,
    as_json: JsonFlag = False,
) -> None:
    """Play a game yourself, in a window. Run it again to resume a match that you left."""
    from tokenbrawl.replays.log import read_log
    from tokenbrawl.server import person
    from tokenbrawl.server.cli import outcome, running
    from tokenbrawl.server.cli.seats import FileSeat, seats
    from tokenbrawl.server.setup import enter
    from tokenbrawl.server.sides import shared_settings
    from tokenbrawl.viewer import window
    from tokenbrawl.viewer.duel import Duel, brancher

    if (origin is None) != (decision is None):
        raise InputError("--from and --decision go together.")
    if origin and (play_out or (game_name, rules, seed) != (None, None, None)):
        raise InputError(
            "A takeover has its origin's game, rules and seed. "
            "Leave out --game, --rules, --seed and --play-out."
        )
    original, yours = read_log(origin) if origin else None, list(SideName).index(side)
    game = original.match.game if original else _playable(game_name, rules, play_out)
    if game.sides == 2 and opponent is None:
        raise InputError(f"Name an opponent, as in `tokenbrawl play bot:random --game {game.name}`.")
    shared = shared_settings(
        bank=bank, thoughts=thoughts, pacing=pacing, reflex=reflex, max_thought=max_thought
    )
    if game.sides == 1 and not original and (opponent or yours or settings or shared != shared_settings()):
        raise InputError(
            f"{game.name.capitalize()} is for one player. Leave out OPPONENT, --side, and an "
            "opponent's settings."
        )
    if not window.has_display():
        raise InputError("There is no display to open a window on, and `play` needs one.")
    spec = None if opponent is None else agent_settings(opponent, settings)
    with running.agents_print_to_stderr(), seats() as opened:
        if origin and original and decision is not None:
            bout = person.taking_over(original, origin.name, decision, yours, spec, name, shared)
        else:
            bout = person.against(game, enter(spec, game, shared) if spec else None, yours, name, seed or 0)
        bout, out = running.calibrate(bout, out, retries)
        opened.all.append(FileSeat(bout, out, retries))
        window.show(lambda frame: Duel(frame, opened.all[0], brancher(frame, opened.take_over)))
    if not opened.all:
        raise typer.Abort
    seat, *taken = opened.all
    _name_takeovers(taken)
    if not seat.log.finished:
        running.suspend(seat.log, seat.stopped or running.INTERRUPTED)
    if as_json:
        print_json(outcome.graded_summary(seat.log) | {"log": str(seat.log.path)})
    else:
        outcome.print_outcome(console(), seat.log, outcome.graded_summary(seat.log))
