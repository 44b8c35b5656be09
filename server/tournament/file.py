"""The tournament file, from what someone typed to a plan."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, get_args

from pydantic import Field
from typing_extensions import TypeVar

from tokenbrawl.agents.entrant import BankSettings, Entrant
from tokenbrawl.agents.prompts.template import default_template, load_template
from tokenbrawl.replays.records import Side
from tokenbrawl.replays.tournament.plan import MOST_ENTRANTS, MOST_PAIRS, Format, Plan, most_swiss_rounds
from tokenbrawl.replays.tournament.schedule import Schedule
from tokenbrawl.server.setup import enter
from tokenbrawl.server.sides import remote_side
from tokenbrawl.sim.answer import storable
from tokenbrawl.sim.errors import InputError, suggest
from tokenbrawl.sim.files import read_text, read_toml
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.games import for_two, load_game, rulesets
from tokenbrawl.sim.grammar import LATEST_GRAMMAR, LATEST_WORDING

P = TypeVar("P", bound=Schedule, default=Plan, covariant=True)
FORMATS = [name for name in get_args(Format) if name != "compare"]
_RATES = {"max_concurrent", "requests_per_minute"}


class Seeded(Entrant):
    """The rates hold for the entrant's endpoint. Where several share one, the strictest holds."""

    max_concurrent: Annotated[int, Field(ge=1)] | None = None
    requests_per_minute: Annotated[float, Field(ge=0.01)] | None = None

    def spec(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude=_RATES)


class Options(BankSettings):
    title: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    format: str = "round-robin"
    pairs: Annotated[int, Field(ge=1, le=MOST_PAIRS)] = 10
    rounds: Annotated[int, Field(ge=1)] | None = None
    concurrency: Annotated[int, Field(ge=1, le=2000)] = 16
    max_cost_usd: Annotated[float, Field(ge=0)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**53)] = 0
    game: str = "fighter"
    rules: str | None = None
    prompt: str | None = None
    entrants: list[dict[str, Any]]


@dataclass(frozen=True)
class Programme(Generic[P]):
    """A plan with what it takes to play it. It holds no key, so it can be sent to a worker."""

    plan: P
    entrants: list[Seeded]
    concurrency: int
    max_cost: float | None


def read_file(path: Path, need_keys: bool = True, hosting: bool = False) -> Programme:
    source, data = f"Tournament file {path}", read_toml(path, "tournament file")
    lines = read_text(path, "tournament file").splitlines()
    starts = [n for n, line in enumerate(lines, 1) if re.match(r"\s*\[\[\s*entrants\s*\]\]", line)]
    if isinstance(data.get("entrants"), dict):
        raise InputError(f"{source}: start each entrant with [[entrants]], in double brackets.")
    options = Options.parse(data, source)
    wanted = re.sub(r"[\W_]+", "", options.format.casefold())
    known = {name.replace("-", ""): name for name in FORMATS}
    if wanted not in known:
        raise InputError(f"{source}: unknown format {options.format!r}. {suggest(options.format, FORMATS)}")
    places = [f"{source}, entrant {n}" for n in range(1, len(options.entrants) + 1)]
    if len(starts) == len(places):
        places = [f"{place} (line {line})" for place, line in zip(places, starts, strict=True)]
    changes = {"format": known[wanted], "title": options.title or storable(path.stem) or "Tournament"}
    return programme(options.model_copy(update=changes), source, places, path.parent, need_keys, hosting)


def programme(
    options: Options, source: str, places: list[str], base: Path, need_keys: bool, hosting: bool = False
) -> Programme:
    """`places` name the entrants in errors. Files are found from `base`."""
    count = len(options.entrants)
    if not 2 <= count <= MOST_ENTRANTS:
        raise InputError(f"{source}: a tournament has 2 to {MOST_ENTRANTS} entrants, not {count}.")
    rounds = _rounds(options, source)
    entrants = [seeded(data, place, base) for data, place in zip(options.entrants, places, strict=True)]
    rules: str | Path | None = options.rules
    if (
        rules is not None
        and rules not in rulesets(options.game)
        and (Path(rules).suffix or (base / rules).exists())
    ):
        rules = base / rules
    game = for_two(load_game(options.game, rules))
    standard = default_template(game.name)
    prompt = load_template(base / options.prompt, game) if options.prompt else standard
    sides, taken = [], dict[str, int]()
    for number, (entrant, place) in enumerate(zip(entrants, places, strict=True), 1):
        try:
            if hosting and entrant.agent == "remote":
                side = _remote(entrant, options, game)
            else:
                side = enter(entrant.spec(), game, options, need_keys).side
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if (first := taken.setdefault(side["name"].casefold(), number)) != number:
            raise InputError(
                f"{place}: entrant {first} is called {side['name']!r} too. Give each its own name."
            )
        if options.max_cost_usd is not None:
            require_price(side, place)
        sides.append(side)
    settings = {"title": options.title, "format": options.format, "pairs": options.pairs, "rounds": rounds}
    settings |= {"seed": options.seed, "game": game.name, "prompt": prompt, "own_prompt": prompt != standard}
    settings |= {"grammar": LATEST_GRAMMAR, "wording": LATEST_WORDING}
    plan = Plan.model_validate({**settings, "rules": dict(game.rules), "entrants": sides})
    return Programme(plan, entrants, options.concurrency, options.max_cost_usd)


def require_price(side: Side, place: str, how: str = "set price = { input = 0, output = 0 }") -> None:
    if side["kind"] in ("model", "custom") and "price" not in side:
        cure = f"If it is free, {how}."
        cure += " Or give the dollars for a million tokens." * (side["kind"] == "model")
        raise InputError(
            f"{place}: the spending limit cannot be enforced: {side['name']} has no price. {cure}"
        )


def _remote(entrant: Seeded, shared: BankSettings, game: Game[Any]) -> Side:
    if entrant.name is None:
        raise InputError("a remote entrant needs a name.")
    for key in sorted(entrant.model_fields_set - {"agent", "name", "effort", *BankSettings.model_fields}):
        raise InputError(f"{key} is for its owner to set, on joining.")
    return remote_side(entrant, shared, game)


def _rounds(options: Options, source: str) -> int | None:
    count, rounds = len(options.entrants), options.rounds
    if options.format != "swiss":
        if rounds is not None:
            raise InputError(f"{source}: only a Swiss has rounds. For more matches, raise pairs.")
        return None
    if rounds is not None and rounds > (most := most_swiss_rounds(count)):
        raise InputError(
            f"{source}: {count} entrants cannot play {rounds} Swiss rounds without a rematch. "
            f"Set rounds to {most} or fewer."
        )
    return rounds or (count - 1).bit_length()


def seeded(data: dict[str, Any], place: str, base: Path) -> Seeded:
    for key in data.keys() & Options.model_fields.keys() - Seeded.model_fields.keys():
        raise InputError(f"{place}: {key} is for the whole tournament. Move it above the first [[entrants]].")
    data = dict(data)
    for key in ("name", "agent"):
        if isinstance(data.get(key), str):
            data[key] = data[key].strip()
    if isinstance(data.get("name"), str):
        # One name, however an editor composes its accents.
        data["name"] = unicodedata.normalize("NFC", data["name"])
    if found := re.fullmatch(r"python:(.+\.py)(:\w+)", str(data.get("agent"))):
        data["agent"] = f"python:{(base / found[1]).absolute()}{found[2]}"
    return Seeded.parse(data, place)
