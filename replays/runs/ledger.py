"""What a tournament may have paid for that no match log shows: probes, and calls that were never answered.

A priced call is entered before it is sent, at the most that it can cost, and struck off once its true cost is
on record. One that is never struck off, as after a crash or a timeout, counts at that most.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokenbrawl.sim.errors import InputError

LEDGER_FILE = "calls.jsonl"


@dataclass
class Ledger:
    path: Path
    open: dict[int, float] = field(default_factory=dict)
    probes_cost: float = 0.0
    probes: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The latest report on each model."""
    _last: int = 0
    _torn: bool = False

    @classmethod
    def read(cls, folder: Path) -> "Ledger":
        ledger = cls(folder / LEDGER_FILE)
        try:
            with suppress(FileNotFoundError), ledger.path.open("rb") as file:
                for line in file:
                    ledger._torn = not line.endswith(b"\n")
                    with suppress(ValueError, KeyError, TypeError, RecursionError):  # Cut off by a crash.
                        ledger._apply(json.loads(line))
        except OSError as error:
            raise InputError(f"Cannot read {ledger.path}: {error.strerror}.") from None
        return ledger

    def _apply(self, entry: dict[str, Any]) -> None:
        if "most" in entry:
            self.open[entry["call"]] = float(entry["most"])
            self._last = max(self._last, entry["call"])
        elif "report" in entry:
            self.probes[entry["probed"]] = dict(entry["report"])
        else:
            self.open.pop(entry["done"], None)
            self.probes_cost += float(entry.get("probe", 0))

    def _append(self, entry: dict[str, Any]) -> None:
        line, self._torn = "\n" * self._torn + json.dumps(entry) + "\n", True
        with self.path.open("a", encoding="ascii") as file:
            file.write(line)
        self._torn = False
        self._apply(entry)

    def enter(self, most: float) -> int:
        self._append({"call": self._last + 1, "most": most})
        return self._last

    def strike(self, call: int, probe_cost: float = 0) -> None:
        self._append({"done": call} | ({"probe": probe_cost} if probe_cost else {}))

    def probed(self, model: str, report: dict[str, Any]) -> None:
        self._append({"probed": model, "report": report})
