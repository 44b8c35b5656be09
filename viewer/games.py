"""Finds each game's view by the game's name, so that the viewer keeps no list of games."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from tokenbrawl.viewer import general_view
from tokenbrawl.viewer.game_view import GameView


@cache
def view_of(name: str) -> GameView:
    """Return `VIEW` from `viewer/NAME/view.py`, or the general view if the game has no folder in the viewer.

    If the folder exists, an error in importing its view is raised, and not hidden by the general view.
    """
    package = f"tokenbrawl.viewer.{name}"
    found = find_spec(package)
    # A plain module of the viewer, such as `text`, may happen to share a game's name.
    has_folder = found is not None and found.submodule_search_locations is not None
    return import_module(f"{package}.view").VIEW if has_folder else general_view.VIEW
