"""What a tournament is to play. It is stored with the logs, and holds no results."""

import json
import re
import unicodedata
import zlib
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tokenbrawl.replays import records
from tokenbrawl.replays.records import Header, Plain, Side
from tokenbrawl.replays.tournament.schedule import Fixture
from tokenbrawl.replays.writer import changed_settings
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.games import make_game

PLAN_FILE = "tournament.json"
PLAN_VERSION = 2
MOST_ENTRANTS, MOST_PAIRS = 256, 100_000

M = TypeVar("M", bound=BaseModel)
Format = Literal["round-robin", "gauntlet", "swiss", "single-elimination", "double-elimination", "compare"]


def most_swiss_rounds(entrants: int) -> int:
    return entrants - 1 + entrants % 2


def slug(name: str) -> str:
    """A file name that any system takes, and that differs for names that differ only in case or accents."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return f"{re.sub(r'[^a-z0-9]+', '-', plain)[:24].strip('-') or 'entrant'}-{zlib.crc32(name.encode()):08x}"


class Plan(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)

    version: int = PLAN_VERSION
    title: str
    format: Format
    pairs: Annotated[int, Field(ge=1, le=MOST_PAIRS)]
    """In each meeting. For a comparison, the most."""
    rounds: Annotated[int, Field(ge=1)] | None = None
    """Swiss only."""
    margin: Annotated[float, Field(gt=0, le=800)] = 100
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """With `margin`, a comparison's test."""
    seed: int
    game: str
    rules: Plain
    prompt: str
    own_prompt: bool
    grammar: int = 1
    wording: int = 1
    """The versions that all its matches use. Version 1 of this file had only the first of each."""
    entrants: Annotated[list[Side], Field(min_length=2, max_length=MOST_ENTRANTS)]
    """In seeding order. Everything else refers to them by place in this list."""

    @model_validator(mode="after")
    def _possible(self) -> "Plan":
        if len(set(self.slugs)) < len(self.entrants):
            raise ValueError("two entrants have one name")
        if self.format == "swiss" and not 0 < (self.rounds or 0) <= most_swiss_rounds(len(self.entrants)):
            raise ValueError("that many Swiss rounds cannot be played")
        return self

    @cached_property
    def names(self) -> list[str]:
        return [entrant["name"] for entrant in self.entrants]

    @cached_property
    def slugs(self) -> list[str]:
        return [slug(name) for name in self.names]

    @property
    def knockout(self) -> bool:
        return self.format.endswith("elimination")

    @property
    def staged(self) -> bool:
        """Who meets depends on earlier results."""
        return self.knockout or self.format == "swiss"

    def make_game(self) -> Game[Any]:
        return make_game(self.game, self.rules)

    def match_seed(self, sides: tuple[int, ...], turn: int) -> int:
        """It depends on who the agents are, not on their names or order, which must not change a result."""
        pair = [self.entrants[side] for side in sides]
        # One agent entered under several settings must not meet the same luck in each.
        sizes = [f"{side['thoughts']} thoughts" if "thoughts" in side else side["bank"] for side in pair]
        agents = sorted(
            f"{side['provider']}:{side['model']}"
            + (f" {size}" if sizes[0] != sizes[1] else "")
            + ("" if side["pacing"] == "own" else f" {side['pacing']}")
            + (json.dumps(side["params"], sort_keys=True) if "params" in side else "")
            for side, size in zip(pair, sizes, strict=True)
        )
        return int.from_bytes(blake2b(repr((self.seed, turn, agents)).encode(), digest_size=6).digest())

    def set_up(self, fixture: Fixture) -> tuple[Game[Any], Header]:
        """Its `turn` counts a meeting's pairs, carrying on from earlier rounds, and so picks the opening."""
        game, sides, turn = self.make_game(), fixture.sides, fixture.turn
        agents, opening = [self.entrants[side] for side in sides], game.opening(self.seed + turn)
        seed = self.match_seed(sides, turn)
        header = records.header(game, seed, opening, self.prompt, agents, self.grammar, self.wording)
        if self.own_prompt:
            header["own_prompt"] = True
        return game, header

    @property
    def calibration_prompt(self) -> str:
        return self.prompt

    def continuing(self, earlier: "Plan") -> "Plan":
        """This plan on the terms that an earlier run in the same folder began with."""
        before = {side["name"]: side for side in earlier.entrants}
        entrants = [continued_side(side, before.get(side["name"])) for side in self.entrants]
        terms = {"grammar": earlier.grammar, "wording": earlier.wording, "entrants": entrants}
        if not (self.own_prompt or earlier.own_prompt) and self.game == earlier.game:
            terms["prompt"] = earlier.prompt
        return self.model_copy(update=terms)

    def save(self, folder: Path) -> None:
        store(folder / PLAN_FILE, self.model_dump_json(indent=1))


def continued_side(side: Side, earlier: Side | None) -> Side:
    """The side with what an earlier run worked out for it, such as its bank, if its settings are the same."""
    if earlier is None or changed_settings(earlier, side):
        return side
    worked_out = ("bank", "calibration", "instinct_cap", "reflex")
    return cast(Side, side | {key: value for key, value in earlier.items() if key in worked_out})


def is_tournament(folder: Path) -> bool:
    return (folder / PLAN_FILE).is_file()


def read_plan(folder: Path) -> Plan:
    path = folder / PLAN_FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a tournament's folder: it has no {PLAN_FILE}.")
    return load(path, Plan, PLAN_VERSION)


def load(path: Path, model: type[M], version: int) -> M:
    """Read a plan of any version up to `version`. A field that an older one lacks takes its default."""
    try:
        data = json.loads(path.read_bytes())
        if isinstance(data, dict) and data.get("version") not in range(1, version + 1):
            raise InputError(f"{path} has version {data.get('version')}; this program reads 1 to {version}.")
        return model.model_validate(data)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else "it is not JSON"
        cure = "Delete it, and run the command that made it again to write it anew."
        raise InputError(f"{path} is damaged ({cause}). {cure}") from None


def store(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.part")
    partial.write_text(text + "\n", encoding="utf-8")
    partial.replace(path)
