"""Opening a window on a log, a folder or a match server."""

from collections.abc import Callable
from pathlib import Path

from tokenbrawl.replays.tournament.plan import is_tournament
from tokenbrawl.server.windows.played_matches import seats
from tokenbrawl.sim.errors import InputError
from tokenbrawl.viewer.duel import brancher
from tokenbrawl.viewer.feed import Feed
from tokenbrawl.viewer.picker import browse
from tokenbrawl.viewer.replay import Branch, Replay
from tokenbrawl.viewer.sources import FileSource
from tokenbrawl.viewer.window import Screen, Window, has_display, require_display, show

_FirstScreen = Callable[[Window, Branch], Screen]


def watch(target: str, tick: int | None) -> None:
    """Show a log, a folder or the server at a URL until the window is closed. A log starts at `tick`."""
    first = _server_screen(target) if "://" in target else _file_screen(Path(target), tick)
    with seats() as opened:
        show(lambda window: first(window, brancher(window, opened.take_over)))
    opened.name_takeovers()


def _server_screen(url: str) -> _FirstScreen:
    from tokenbrawl.server.host.spectator_client import SpectatorClient
    from tokenbrawl.server.windows.spectating import first_screen

    if not has_display():
        raise InputError(
            "There is no display to open a window on. A browser shows the standings at that address."
        )
    client = SpectatorClient(url)
    return lambda window, branch: first_screen(window, client, branch)


def _file_screen(path: Path, tick: int | None) -> _FirstScreen:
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
