"""Banks that are sized in thoughts, and where the logs that measured them are kept."""

from pathlib import Path
from typing import Any

from tokenbrawl.replays.records import Side
from tokenbrawl.sim.bank import MAX_BANK
from tokenbrawl.sim.game import Game, Opening

CALIBRATION_FOLDER = "calibration"
CALIBRATION_SUFFIX = ".tbc"
"""They are Command Logs. A suffix of their own keeps them from being taken for matches."""


def needs_calibration(side: Side) -> bool:
    return "thoughts" in side and "calibration" not in side


def cannot_stop_thinking(side: Side) -> bool:
    """As far as calibration has shown."""
    return "calibration" in side and not side["calibration"]["stops_thinking"]


def bank_in_thoughts(side: Side, game: Game[Any], opening: Opening) -> int:
    """A calibrated side's bank: an instinct for every decision, and its number of typical thoughts."""
    decisions, typical = game.decisions_left(game.start(opening), 0), side["calibration"]
    return min(MAX_BANK, decisions * typical["instinct"] + side["thoughts"] * typical["thought"])


def folder_beside(log: Path) -> Path:
    """Where a lone match keeps its calibration."""
    return log.with_name(f"{log.stem}-{CALIBRATION_FOLDER}")
