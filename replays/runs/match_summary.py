"""The little that standings need of a log, so that tens of thousands fit in memory."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import NamedTuple

from tokenbrawl.replays.bank_use import BankUse, bank_use
from tokenbrawl.replays.grades import Grade
from tokenbrawl.replays.log import Log
from tokenbrawl.replays.records import Price, Side
from tokenbrawl.replays.summary import billed, cost, rulings_of
from tokenbrawl.sim.answer import Usage
from tokenbrawl.sim.match import FORFEIT
from tokenbrawl.sim.ruling import Ruling


class SideSummary(NamedTuple):
    """One side's share of a match. `accuracy` is a sum over the `live` decisions."""

    tokens: int
    cost: float | None
    counted: float
    """The part of the cost that is known, for a spending limit."""
    live: int
    accuracy: float
    source: str | None = None
    bank_use: BankUse | None = None


class MatchSummary(NamedTuple):
    score: float | None
    """Side 0's, if the match is finished. Only a bench has matches that end with none, and then it is NaN."""
    play: int
    """Equal for matches that went move for move the same."""
    parts: tuple[SideSummary, ...]
    forfeit: bool = False


def _known(side: Side, rulings: Sequence[Ruling], failed: Sequence[Usage]) -> float:
    each = [cost(side, [call]) for ruling in rulings for call in ruling.calls]
    each += [cost(side, (), [usage]) for usage in failed]
    return sum(filter(None, each))


def summarise_match(
    log: Log, grades: Sequence[Grade] = (), prices: Mapping[str, Price] | None = None
) -> MatchSummary:
    """`prices` are today's, by name. A spending limit goes by them where they come to more than the log's."""
    match, live, accuracy, parts = log.match, [0, 0], [0.0, 0.0], []
    for grade in grades:
        if grade.live:
            live[grade.ruling.side] += 1
            accuracy[grade.ruling.side] += grade.accuracy
    for side, info in enumerate(log.header["agents"]):
        tokens, dollars, counted = 0, cost(info, ()), 0.0
        if info["kind"] != "bot":
            rulings = [*rulings_of(match, side), *match.unplayed(side)]
            failed, tokens = billed(log.faults, side), sum(ruling.tokens for ruling in rulings)
            dollars = cost(info, rulings, failed) if rulings or failed or info["kind"] == "remote" else 0.0
            counted = dollars if dollars is not None else _known(info, rulings, failed)
            if prices and (price := prices.get(info["name"])) and price != info.get("price"):
                counted = max(counted, _known(info | {"price": price}, rulings, failed))
        use = bank_use(match, side, info) if log.end else None
        parts.append(
            SideSummary(tokens, dollars, counted, live[side], accuracy[side], info.get("source"), use)
        )
    if log.end is None:
        return MatchSummary(None, 0, tuple(parts))
    return MatchSummary(
        next(iter(log.end["scores"]), nan),
        int(log.end["hash"][:15], 16),
        tuple(parts),
        log.end["reason"] == FORFEIT,
    )
