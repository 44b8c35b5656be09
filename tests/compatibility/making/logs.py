"""A finished log of each game, with what `show --json` gave."""

import shutil

from ..tools.command import run_json
from ..tools.scripted_model import scripted_model
from .replies import AMBIGUOUS, Script
from .saving import save, workspace

MATCHES = {
    "fighter": "bot:spacing --rules longer.toml --bank 110",
    "chopsticks": "bot:oracle --bank 500",
    "farm": "--seed 1",
    "battle": "--seed 2",
    "wager": "--seed 3",
}


def make(release):
    for game, flags in MATCHES.items():
        with workspace("longer.toml"), scripted_model(Script(game)) as model:
            log, agent = f"{game}.tbr", f"openai:scripted-a@{model.url}"
            run_json(
                "match", agent, *flags.split(), "--game", game, "-a", "price={input=1,output=5}", "--out", log
            )
            shown = run_json("show", log)
            assert game != "fighter" or set(AMBIGUOUS) <= {
                decision["text"] for decision in shown["decisions"]
            }
            save(release / "logs" / f"{game}.json", shown)
            shutil.copy(log, release / "logs")
