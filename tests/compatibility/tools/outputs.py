"""Running commands afresh, and describing the JSON and CSV that they give."""

import csv
from pathlib import Path

from .command import run_json
from .comparing import fields_of
from .releases import load
from .scripted_model import scripted_model
from .stored import move_endpoint, replaced

MODEL_URL = "MODEL_URL"
"""In a recorded command or a tournament file, this stands for the scripted model's address."""


def outputs_of(commands, opaque):
    """Runs the commands in turn. Returns the fields of each one's JSON, and of any report that it wrote."""
    found = []
    with scripted_model(lambda call: ("ACTION: kick", 4)) as model:
        move_endpoint(Path(), MODEL_URL, model.url)
        for command in replaced(commands, MODEL_URL, model.url):
            found.append({"fields": fields_of(run_json(*command), opaque)})
            if command[0] == "report":
                folder = Path(command[1], "report")
                found[-1]["report.json"] = fields_of(load(folder / "report.json"), opaque)
                found[-1]["columns"] = {name: rows[0] for name, rows in tables_in(folder).items()}
    return found


def tables_in(folder):
    """The rows of each CSV file in a folder, headings first."""
    tables = {}
    for path in sorted(folder.glob("*.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            tables[path.name] = list(csv.reader(file))
    return tables
