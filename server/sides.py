"""From an entrant's settings to the part of its log header that is about the Token Bank."""

from typing import Any

from tokenbrawl.agents import standins
from tokenbrawl.agents.entrant import BankSettings, Entrant
from tokenbrawl.agents.make_player import reflex_bot
from tokenbrawl.replays.calibration import bank_in_thoughts
from tokenbrawl.replays.records import Calibration, Side
from tokenbrawl.sim.bank import DEFAULT_MAX_THOUGHT, MAX_BANK
from tokenbrawl.sim.errors import InputError
from tokenbrawl.sim.game import Game

NO_SHARED_SETTINGS = BankSettings()
_STAND_IN = Calibration(
    instinct=standins.INSTINCT, thought=standins.THOUGHT, stops_thinking=True, calls=0, tokens=0, cost_usd=0.0
)
"""A stand-in's prices are part of its script, so there is nothing to measure."""


def shared_settings(**given: Any) -> BankSettings:
    """Check the settings that a command or a function gives to all its agents. None means not given."""
    if (bank := given.get("bank")) is not None and not (type(bank) is int and 0 <= bank <= MAX_BANK):
        raise InputError(f"The bank must be a whole number of tokens from 0 to {MAX_BANK:,}, not {bank!r}.")
    return BankSettings.parse(given, "Options")


def set_bank_terms(side: Side, entrant: Entrant, shared: BankSettings, game: Game[Any]) -> None:
    """Fill in a side's bank, pacing and whatever goes with them. Raises InputError if they do not fit."""
    terms, name = entrant.over(shared), side["name"]
    side["bank"], side["pacing"] = (
        game.default_bank if terms.bank is None else terms.bank,
        terms.pacing or "own",
    )
    if terms.reflex:
        reflex_bot(terms.reflex, game)
    if side["kind"] == "bot":
        return
    if entrant.effort:
        side["effort"] = entrant.effort
    if terms.reflex:
        side["reflex"] = terms.reflex
    if terms.pacing != "ask":
        if entrant.max_thought:
            raise InputError(
                f"{name} buys no thoughts, so max_thought does nothing. Set `thoughts` or `pacing`."
            )
        return
    if terms.thoughts or terms.max_thought:
        side["max_thought"] = terms.max_thought or DEFAULT_MAX_THOUGHT
    if terms.thoughts:
        _size_in_thoughts(side, terms.thoughts, game)
    elif side["bank"] is None:
        raise InputError(
            f"The pacing ask needs a Token Bank, and {name} has none. Give `thoughts` or a `bank`."
        )


def _size_in_thoughts(side: Side, thoughts: int, game: Game[Any]) -> None:
    if side["kind"] == "remote":
        raise InputError(
            "a remote entrant could inflate its calibration, so give it a `bank` in place of `thoughts`."
        )
    side["thoughts"], side["bank"] = thoughts, None
    if side["kind"] == "stand-in":
        side["calibration"] = _STAND_IN.copy()
        side["bank"] = bank_in_thoughts(side, game, game.opening(0))


def remote_side(entrant: Entrant, shared: BankSettings, game: Game[Any]) -> Side:
    name = entrant.name or "remote"
    side = Side(name=name, kind="remote", provider="remote", model="remote", bank=None, pacing="own")
    set_bank_terms(side, entrant, shared, game)
    return side
