"""The games by name. Nothing else outside a game's own modules names one."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from importlib.resources import files
from json import dumps, loads
from pathlib import Path
from typing import Any

from tokenbrawl.sim.battle.game import Battle
from tokenbrawl.sim.chopsticks.game import Chopsticks
from tokenbrawl.sim.errors import InputError, suggest
from tokenbrawl.sim.farm.game import Farm
from tokenbrawl.sim.fighter.game import Fighter
from tokenbrawl.sim.files import read_toml
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.wager.game import Wager

_GAMES: dict[str, Callable[[Mapping[str, Any], str], Game[Any]]] = {
    game.name: game.from_data for game in (Fighter, Chopsticks, Farm, Battle, Wager)
}
NAMES, DEFAULT_GAME = tuple(_GAMES), Fighter.name


def _check(name: str) -> None:
    if name not in _GAMES:
        raise InputError(f"Unknown game {name!r}. {suggest(name, _GAMES)}")


def make_game(name: str, rules: Mapping[str, Any]) -> Game[Any]:
    """The game for rules given as data. Equal rules share one game, and so what it remembers."""
    _check(name)
    try:
        return _shared(name, dumps(rules))
    except TypeError:
        raise InputError("Rules: they hold something other than text, numbers and tables.") from None


@lru_cache(maxsize=32)
def _shared(name: str, rules: str) -> Game[Any]:
    return _GAMES[name](loads(rules), "Rules")


def for_two(game: Game[Any]) -> Game[Any]:
    if game.sides != 2:
        raise InputError(f"{game.name.capitalize()} is for one player. Run `tokenbrawl bench {game.name}`.")
    return game


def rulesets(name: str) -> dict[str, Path]:
    """The rulesets that ship with a game."""
    _check(name)
    folder = Path(str(files(f"tokenbrawl.sim.{name}"))) / "rulesets"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_game(name: str, rules: str | Path | None = None) -> Game[Any]:
    """The game under a shipped ruleset (by name; `standard` by default) or a rules file."""
    shipped = rulesets(name)
    choice = "standard" if rules is None else rules
    path = shipped.get(choice, Path(choice)) if isinstance(choice, str) else choice
    if not path.suffix and len(path.parts) == 1 and not path.exists():
        raise InputError(f"No ruleset or file is called {str(choice)!r}. {suggest(str(choice), shipped)}")
    game = _GAMES[name]({"name": path.stem[:64], **read_toml(path, "rules file")}, f"Rules file {path}")
    loaded = dict(game.rules)
    # A changed copy keeps its original's name, and must not pass for it in results.
    original = shipped.get(loaded["name"], path)
    if original != path and loaded != load_game(name, original).rules:
        loaded["name"] += " (edited)"
    return make_game(name, loaded)
