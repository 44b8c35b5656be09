"""What a tournament is to play. It is stored with the logs, and holds no results."""

import json
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tokenbrawl.replays import records
from tokenbrawl.replays.records import Header, Plain, Side
from tokenbrawl.replays.runs.plan_file import continued_side, load, slug, store
from tokenbrawl.replays.runs.schedule import ScheduledMatch
from tokenbrawl.replays.tournament.formats import format_named
from tokenbrawl.replays.tournament.formats.base import EXTRA_PAIRS, Format, Meeting
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.games import make_game

PLAN_FILE = "tournament.json"
PLAN_VERSION = 2
MOST_ENTRANTS, MOST_PAIRS = 256, 100_000


class TournamentPlan(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)

    version: int = PLAN_VERSION
    title: str
    format: str
    pairs: Annotated[int, Field(ge=1, le=MOST_PAIRS)]
    """In each meeting. For a comparison, the most."""
    rounds: Annotated[int, Field(ge=1)] | None = None
    """For a format that lets the organiser choose how many."""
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
    def _possible(self) -> "TournamentPlan":
        if len(set(self.slugs)) < len(self.entrants):
            raise ValueError("two entrants have one name")
        try:
            self.pairing.checked_rounds()
        except InputError as error:
            raise ValueError(str(error).rstrip(".")) from None
        return self

    @cached_property
    def names(self) -> list[str]:
        return [entrant["name"] for entrant in self.entrants]

    @cached_property
    def slugs(self) -> list[str]:
        return [slug(name) for name in self.names]

    @cached_property
    def pairing(self) -> Format:
        """The plan's format, which decides who meets whom."""
        return format_named(self.format)(len(self.entrants), self.pairs, self.rounds)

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

    def pair_number(self, meeting: Meeting, pair: int) -> int:
        """The number that picks a pair's opening. It differs by stage, so a rematch has new openings."""
        return meeting.number * (self.pairs + EXTRA_PAIRS) + pair

    def set_up(self, scheduled: ScheduledMatch) -> tuple[Game[Any], Header]:
        game, sides, turn = (
            self.make_game(),
            scheduled.sides,
            self.pair_number(scheduled.group, scheduled.slot // 2),
        )
        agents, opening = [self.entrants[side] for side in sides], game.opening(self.seed + turn)
        seed = self.match_seed(sides, turn)
        header = records.header(game, seed, opening, self.prompt, agents, self.grammar, self.wording)
        if self.own_prompt:
            header["own_prompt"] = True
        return game, header

    @property
    def calibration_prompt(self) -> str:
        return self.prompt

    def continuing(self, earlier: "TournamentPlan") -> "TournamentPlan":
        """This plan on the terms that an earlier run in the same folder began with."""
        before = {side["name"]: side for side in earlier.entrants}
        entrants = [continued_side(side, before.get(side["name"])) for side in self.entrants]
        terms = {"grammar": earlier.grammar, "wording": earlier.wording, "entrants": entrants}
        if not (self.own_prompt or earlier.own_prompt) and self.game == earlier.game:
            terms["prompt"] = earlier.prompt
        return self.model_copy(update=terms)

    def save(self, folder: Path) -> None:
        store(folder / PLAN_FILE, self.model_dump_json(indent=1))


def is_tournament(folder: Path) -> bool:
    return (folder / PLAN_FILE).is_file()


def read_plan(folder: Path) -> TournamentPlan:
    path = folder / PLAN_FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a tournament's folder: it has no {PLAN_FILE}.")
    return load(path, TournamentPlan, PLAN_VERSION)
