"""From what a user asked for to a bench that is ready to run in its own folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokenbrawl.agents.entrant import BankSettings
from tokenbrawl.agents.prompts.template import shipped_templates
from tokenbrawl.replays.bench.plan import BENCH_FILE, SOLVER, Bench, Sitting, read_bench
from tokenbrawl.replays.bench.results import reader
from tokenbrawl.replays.tournament.folder import Folder
from tokenbrawl.replays.tournament.plan import is_tournament
from tokenbrawl.replays.writer import changed_settings
from tokenbrawl.server.bench.suites import Choice, tasks_for
from tokenbrawl.server.setup import enter
from tokenbrawl.server.sides import shared_settings
from tokenbrawl.server.tournament.file import Programme, Seeded, require_price, seeded
from tokenbrawl.server.tournament.opening import first_of, locked, read_whole, writing
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.games import make_game
from tokenbrawl.sim.grammar import LATEST_GRAMMAR, LATEST_WORDING

_CURE = "Nothing was changed. Run it as before, or give this one its own name with -a name=NAME."


def programme(
    suite: str,
    agent: dict[str, Any],
    choice: Choice,
    concurrency: int,
    max_cost: float | None,
    need_key: bool,
) -> Programme[Bench]:
    entrant, tasks = seeded(agent, "Agent settings", Path()), tasks_for(suite, choice)
    game = make_game(suite, next(iter(tasks.cells.values())).rules)
    shared = shared_settings(**{name: getattr(choice, name) for name in BankSettings.model_fields})
    side = enter(entrant.spec(), game, shared, need_key).side
    if suite == "fighter":
        if entrant.bank is not None or entrant.reflex or side["pacing"] == "ask":
            raise InputError("A fixed position has a cap and no bank. Use --cap.")
        side["bank"] = None
    elif choice.cap:
        side["cap"] = choice.cap[0]
    if max_cost is not None:
        require_price(side, "--max-cost", "add -a 'price={input=0,output=0}'")
    prompts = {cell.prompt: shipped_templates(suite)[cell.prompt] for cell in tasks.cells.values()}
    terms = {"suite": suite, "seed": choice.seed, "play_out": bool(choice.play_out), "agent": side}
    terms |= {"grammar": LATEST_GRAMMAR, "wording": LATEST_WORDING}
    plan = Bench.model_validate(terms | {"prompts": prompts, "items": tasks.items, "cells": tasks.cells})
    return Programme(plan, [entrant, Seeded(agent=SOLVER["name"])], concurrency, max_cost)


def _shown(setting: object) -> object:
    return "not set" if setting is None else setting


def _place(out: Path, plan: Bench) -> Path:
    if out.is_file() or is_tournament(out):
        raise InputError(
            f"{out} {'is a file' if out.is_file() else 'holds a tournament'}. Name another folder."
        )
    return plan.folder(out)


def survey(out: Path, plan: Bench) -> Folder[Sitting]:
    """What the agent's folder holds of the plan, on the terms of its earlier runs."""
    path = _place(out, plan)
    earlier = (
        read_bench(path) if (path / BENCH_FILE).is_file() and any((path / "matches").rglob("*.tbr")) else None
    )
    folder = read_whole(path, reader(path, plan.continuing(earlier) if earlier else plan))
    if earlier and (folder.logs() or folder.changed):
        for key in changed_settings(earlier.agent, plan.agent):
            was, now = _shown(earlier.agent.get(key)), _shown(plan.agent.get(key))
            raise InputError(f"{path} holds a run whose {key} was {was}, now {now}. {_CURE}")
    elif earlier:
        folder = read_whole(path, reader(path, plan))  # No reply was logged, so its terms need not be kept.
    if folder.changed:
        raise InputError(f"{first_of(folder.changed)} {_CURE}")
    return folder


@contextmanager
def claim(out: Path, plan: Bench) -> Iterator[Folder[Sitting]]:
    """The agent's folder, locked, with its plan written in it."""
    with locked(_place(out, plan)):
        folder = survey(out, plan)
        with writing(folder.path):
            if not folder.logs():
                (folder.path / BENCH_FILE).unlink(missing_ok=True)
            folder.event.plan.save(folder.path)
        yield folder
