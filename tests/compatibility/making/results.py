"""What commands gave for a user's own files, played by bots."""

from ..tools.command import run_json
from ..tools.releases import copy_here
from .saving import save, workspace

COMMANDS = {
    "rules-and-prompt": "match bot:random bot:spacing --rules rules.toml --prompt prompt.txt --seed 3",
    "swiss": "tournament swiss.toml --out swiss",
    "knockout": "tournament knockout.toml --out knockout",
}


def make(release):
    with workspace():
        copy_here(release / "files")
        results = {
            name: {"command": command.split(), "output": run_json(*command.split())}
            for name, command in COMMANDS.items()
        }
    save(release / "results.json", results)
