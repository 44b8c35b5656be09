"""From what a user asked for to a match that is ready to referee: players, header and log file."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, cast

from tokenbrawl.agents.custom import Custom
from tokenbrawl.agents.entrant import Entrant
from tokenbrawl.agents.player import Player
from tokenbrawl.agents.prompts.template import default_template, load_template
from tokenbrawl.agents.roster import recruit
from tokenbrawl.replays import records
from tokenbrawl.replays.frames import LogError
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.records import Header, Origin, Side
from tokenbrawl.replays.writer import LogFinished, LogTaken, LogWriter
from tokenbrawl.server.referee import Observer, Referee
from tokenbrawl.server.retry import Patience
from tokenbrawl.sim.answer import storable
from tokenbrawl.sim.bank import MAX_BANK, MAX_COUNT, Pacing
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.games import DEFAULT_GAME

AgentSpec = str | type | Mapping[str, Any]
"""An agent's name, a user's class, or settings with either under `agent`."""

DEFAULT_FOLDER = Path("matches")


@dataclass(frozen=True)
class Contender:
    """A player, and how the log's header describes it."""

    player: Player
    side: Side


def enter(spec: AgentSpec, game: Game[Any], bank: int | None = None, need_key: bool = True) -> Contender:
    """Ready an agent to play. `bank` applies unless it sets its own; None means the game's default."""
    if bank is not None and not (type(bank) is int and 0 <= bank <= MAX_BANK):
        raise InputError(f"The bank must be a whole number of tokens from 0 to {MAX_BANK:,}, not {bank!r}.")
    if not isinstance(spec, str | type | Mapping):
        raise InputError(f"Give an agent's name or its class, not a {type(spec).__name__} object.")
    settings = dict(spec) if isinstance(spec, Mapping) else {"agent": spec}
    cls = settings.get("agent")
    if isinstance(cls, type):
        settings["agent"] = f"python:{cls.__name__}"
    entrant = Entrant.parse(settings, "Agent settings")
    player = Custom(cls) if isinstance(cls, type) else recruit(entrant, game, need_key)
    banks = (entrant.bank, bank, game.default_bank)
    side = player.info | {
        "name": storable(entrant.name or player.info["name"]),
        "bank": next((option for option in banks if option is not None), None),
        "pacing": entrant.pacing,
    }
    try:
        # Found now, a value that the log cannot hold costs nothing.
        records.check_plain(side, depth=1)
        json.dumps(side, ensure_ascii=False).encode()
    except ValueError as error:
        raise InputError(f"The settings of {side['name']} cannot go into a log: {error}.") from None
    return Contender(player, cast(Side, side))


def remote_side(name: str, bank: int | None, pacing: Pacing = "own") -> Side:
    return Side(name=name, kind="remote", provider="remote", model="remote", bank=bank, pacing=pacing)


@dataclass(frozen=True)
class Bout:
    """One match to be played."""

    game: Game[Any]
    contenders: Sequence[Contender]
    seed: int = 0
    opening: Sequence[int] | None = None
    template: str | None = None
    origin: Origin | None = None

    def header(self) -> Header:
        game = self.game
        if not (type(self.seed) is int and abs(self.seed) <= MAX_COUNT):
            raise InputError(f"The seed must be a whole number within {MAX_COUNT:,} of 0.")
        opening = game.opening(self.seed) if self.opening is None else tuple(self.opening)
        if any(type(part) is not int for part in opening):
            raise InputError(f"The opening must be whole numbers, not {self.opening!r}.")
        sides = [contender.side for contender in self.contenders]
        header = records.header(game, self.seed, opening, self.template or default_template(game.name), sides)
        if header["prompt"] != default_template(game.name):
            header["own_prompt"] = True
        if self.origin is not None:
            header["origin"] = self.origin
        return header

    def paths(self) -> Iterator[Path]:
        """The default places for its log."""
        stem = (
            "-vs-".join(_slug(contender.side["name"]) for contender in self.contenders) + f"-seed{self.seed}"
        )
        if self.game.name != DEFAULT_GAME:
            stem = f"{self.game.name}-{stem}"
        if self.origin is not None:
            stem += f"-from-{_slug(Path(self.origin['log']).stem)}-at{len(self.origin['moves'])}"
        return (DEFAULT_FOLDER / f"{stem}{f'-{number}' if number > 1 else ''}.tbr" for number in count(1))

    def open(self, out: Path | None) -> LogWriter:
        """The log at `out`; or, by default, this match's unfinished log in `matches/` or a new one there."""
        header, free = self.header(), all(contender.player.instant for contender in self.contenders)
        if out is not None:
            return LogWriter(out, header, self.game)
        for path in self.paths():
            try:
                writer = LogWriter(path, header, self.game)
            except (LogTaken, LogError) as error:
                if free or isinstance(error, LogFinished):
                    continue
                # This may well be a resume gone wrong, and starting afresh would pay for it all again.
                if isinstance(error, LogError):
                    raise LogError(f"{error} Move it away, or choose another file with --out.") from None
                raise
            if not writer.log.finished:
                return writer
            writer.close()
        raise AssertionError("unreachable")

    async def play(self, writer: LogWriter, patience: Patience, observer: Observer | None = None) -> Log:
        players = [contender.player for contender in self.contenders]
        return await Referee(writer, players, patience, observer).run()

    async def close(self) -> None:
        for contender in self.contenders:
            await contender.player.close()


def arrange(
    game: Game[Any],
    specs: Sequence[AgentSpec],
    seed: int = 0,
    opening: Sequence[int] | None = None,
    bank: int | None = None,
    prompt: Path | None = None,
) -> Bout:
    if len(specs) != game.sides:
        raise InputError(
            f"{game.name} takes {('one agent', 'two agents')[game.sides - 1]}, not {len(specs)}."
        )
    template = None if prompt is None else load_template(prompt, game)
    return Bout(game, [enter(spec, game, bank) for spec in specs], seed, opening, template)


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._]+", "-", name).strip("-.")[:60] or "agent"
