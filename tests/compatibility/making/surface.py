"""The public surface: Python names, commands and flags, JSON fields and CSV columns."""

import inspect
import re
from importlib import import_module

from ..tools.command import run
from ..tools.command_surface import describe
from ..tools.outputs import MODEL_URL, outputs_of
from ..tools.python_surface import find, parameters_of, rl_episode, turn_fields
from ..tools.releases import copy_here
from .saving import save, workspace

PACKAGES = [f"tokenbrawl.{name}" for name in ("agents", "replays", "server", "sim", "sim.rl", "viewer")]
CALLED = [
    "agents:Reply",
    *("replays:read_log", "replays:Log.summary"),
    *("server:play_match", "server:play_match_async", "server:join", "server:join_async"),
    *("sim.rl:parallel_env",),
]
"""What docs/python.md and docs/rl.md let a program call. A `Turn` or a `Log` is only ever handed to it."""

GAMES = {"fighter": "bot:rush", "chopsticks": "bot:oracle", "farm": None, "battle": None, "wager": None}
"""Each game, and an opponent if it takes one."""

UNPINNED_DEFAULTS = {
    "tokenbrawl demo": "--seed",
    "tokenbrawl bench": "--mode --family --variant --framing --bank",
    "tokenbrawl report": "--out",
}
"""The demo may play another match. The others, like any default of several words, are help text."""

MODEL = f"openai:scripted-a@{MODEL_URL} -a price={{input=1,output=5}}"
SUITES = {
    "fighter": "--limit 2 --cap 8,64 --samples 2",
    "chopsticks": "--limit 1 --mode all --rounds 1",
    "farm": "--limit 1 --framing neutral,terse",
    "battle": "--limit 1 --framing neutral,terse",
    "wager": "--limit 4",
}
OUTPUTS = {
    "demo": ["demo"],
    "match": [
        f"match {MODEL} bot:rush --rules rules.toml --bank 16 --out new.tbr",
        "verify new.tbr",
        "export new.tbr new.png",
    ],
    "probe": [f"probe {MODEL}"],
    "tournament": [
        "tournament studies.toml --out cup --dry-run",
        "tournament studies.toml --out cup",
        "report cup",
    ],
    "compare": [
        f"compare {MODEL} bot:rush --rules rules.toml --max-pairs 1 --max-cost 5 {flag}"
        for flag in ("--dry-run", "")
    ],
    "bench": [
        f"bench wager {MODEL} --out scores --limit 1 --max-cost 5 --dry-run",
        f"bench wager {MODEL} --out priced --limit 1",
        *(f"bench {suite} bot:random --out scores {flags}" for suite, flags in SUITES.items()),
        "report scores",
    ],
    "balance": ["balance rules.toml --matches 20"],
    "reference": [*(f"rules --game {game}" for game in GAMES), "prompt", "solution chopsticks 12-01"],
}
"""Commands that run in turn in one folder. Other samples hold the JSON of `show`, `serve` and `join`."""

OPAQUE = ["call"]
"""A reply's `call` is for people to read."""
OPAQUE_IN_DEMO = ["verdicts", "metering", "labels", "mix", "regrets"]
"""Their keys depend on the match."""


def make(release):
    folder = release / "surface"
    packages = {name: sorted(import_module(name).__all__) for name in PACKAGES}
    save(folder / "packages.json", packages)
    save(
        folder / "signatures.json",
        {name: _signature(name) for name in (f"tokenbrawl.{end}" for end in CALLED)},
    )
    save(folder / "errors.json", _errors(packages))
    save(folder / "commands.json", _commands())
    save(folder / "outputs.json", {name: _outputs(release, name) for name in OUTPUTS})
    with workspace("rules.toml"):
        turns = {
            game: {"opponent": other, "fields": turn_fields(game, other)} for game, other in GAMES.items()
        }
        save(folder / "turns.json", turns)
        save(folder / "rl.json", rl_episode("rules.toml"))


def _signature(name):
    return {"async": inspect.iscoroutinefunction(find(name)), "parameters": parameters_of(find(name))}


def _errors(packages):
    """Each public error, with the public classes that catch it."""
    names = [f"{package}:{name}" for package, members in packages.items() for name in members]
    errors = [name for name in names if inspect.isclass(find(name)) and issubclass(find(name), Exception)]
    return {
        name: [
            base
            for base in ("builtins:Exception", *errors)
            if base != name and issubclass(find(name), find(base))
        ]
        for name in errors
    }


def _commands():
    names = re.findall(r"^  ([a-z]\S*)", run("--help").out.partition("Commands:")[2], re.MULTILINE)
    commands = {name: describe(name) for name in ("tokenbrawl", *(f"tokenbrawl {name}" for name in names))}
    for name, command in commands.items():
        for flag, facts in command["flags"].items():
            if flag in UNPINNED_DEFAULTS.get(name, "").split() or " " in str(facts.get("default")):
                facts.pop("default", None)
    return commands


def _outputs(release, name):
    commands = [command.split() for command in OUTPUTS[name]]
    opaque = OPAQUE_IN_DEMO if name == "demo" else OPAQUE
    with workspace():
        copy_here(release / "files")
        outputs = outputs_of(commands, opaque)
    for output in outputs:
        assert output.pop("report.json", output["fields"]) == output["fields"], "One record serves for both."
    if name == "demo":
        # In another match, a field that is null here may not be, and the other way round.
        for fields in outputs[0]["fields"].values():
            fields |= {field: _or_null(types) for field, types in fields.items()}
    return {"commands": commands, "opaque": opaque, "outputs": outputs}


def _or_null(types):
    return "|".join(sorted({*types.split("|"), "null"}))
