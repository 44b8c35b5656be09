"""Each suite's tasks, from what a user chose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from tokenbrawl.replays.bench.chopsticks import FAMILIES
from tokenbrawl.replays.bench.plan import Cell, Item
from tokenbrawl.sim.chopsticks import suite as chopsticks
from tokenbrawl.sim.chopsticks.moves import POSITIONS, START, Position, in_play, written
from tokenbrawl.sim.dice import Dice
from tokenbrawl.sim.errors import InputError, suggest
from tokenbrawl.sim.fighter import suite as fighter
from tokenbrawl.sim.games import load_game, make_game
from tokenbrawl.sim.solo import SCENARIOS, Quest

MODES = ("bench-a", "benchx-a", "benchx-b", "bench-a-o", "benchx-o", "bench-c")
FRAMINGS = ("neutral", "terse", "high-stakes")
CAPS, SAMPLES, ROUNDS, GAMES_IN_A_ROW, QUESTIONS = (8, 64, 512, 2048), 16, 3, 20, 120
FORMS = {"json": "json", "natural-language": "free", "minimal": "free"}
"""A family's form of answer, where it is not a tag."""


@dataclass(frozen=True)
class Choice:
    """Each field is the flag of the same name. What is empty or None was not given."""

    mode: Sequence[str] = ()
    family: Sequence[str] = ()
    variant: Sequence[str] = ()
    framing: Sequence[str] = ()
    cap: Sequence[int] = ()
    samples: int | None = None
    rounds: int | None = None
    play_out: bool | None = None
    bank: int | None = None
    limit: int | None = None
    seed: int = 0
    thoughts: int | None = None
    pacing: str | None = None
    reflex: str | None = None
    max_thought: int | None = None


@dataclass
class Tasks:
    items: dict[str, Item] = field(default_factory=dict)
    cells: dict[str, Cell] = field(default_factory=dict)

    def add(self, name: str, item: Item) -> str:
        self.items[name] = item
        return name


def _picked(what: str, given: Sequence[str], known: Sequence[str], default: Sequence[str] = ()) -> list[str]:
    words = [word.strip().lower() for text in given for word in text.split(",") if word.strip()]
    words = ["benchx-b" if word == "benchx" else word for word in words]
    for word in words:
        if word in ("bench-b", "bench-lite"):
            raise InputError(f"Chop-Bench names {word} but does not define it, so it is not offered here.")
        if word not in (*known, "all"):
            raise InputError(f"Unknown {what} {word!r}. {suggest(word, known)}")
    return [name for name in known if name in (words or default or known) or "all" in words]


def _repeated(name: str, count: int) -> list[str]:
    return [f"{name}_{number}" for number in range(1, count + 1)]


def _chopsticks(choice: Choice, tasks: Tasks) -> None:
    suite, dice = chopsticks.suite()[: choice.limit], Dice("benchx-a", choice.seed)

    def series(name: str, starts: Sequence[Position]) -> list[str]:
        return [tasks.add(name, Item(opening=[fingers for start in starts for fingers in start]))]

    def of(mode: str) -> list[str]:
        if mode == "benchx-a":
            starts = dice.shuffled(list(filter(in_play, POSITIONS)))[:GAMES_IN_A_ROW][: choice.limit]
            return series(f"{len(starts)}-games", starts)
        if mode == "bench-c":
            rounds = choice.rounds or ROUNDS
            return series(f"{len(suite)}-positions-{rounds}-rounds", suite * rounds)
        if mode == "bench-a-o":
            if choice.samples == 0:
                raise InputError("bench-a-o needs --samples of 1 or more.")
            return _repeated(series(written(START), [START])[0], choice.samples or SAMPLES)[: choice.limit]
        return [name for start in suite for name in series(written(start), [start])]

    modes = _picked("mode", choice.mode, MODES, ("bench-a", "benchx-o"))
    for flag, value, mode in (("rounds", choice.rounds, "bench-c"), ("samples", choice.samples, "bench-a-o")):
        if value is not None and mode not in modes:
            raise InputError(f"In Chopsticks, --{flag} is only for --mode {mode}.")
    for mode in modes:
        names, single = of(mode), mode in ("bench-a-o", "benchx-o", "bench-c")
        for family in _picked("family", choice.family, FAMILIES):
            tasks.cells[f"{mode}.{family}"] = Cell(
                labels={"mode": mode, "family": family},
                rules={"name": family, "answer": FORMS.get(family, "tag"), "single": single},
                prompt=family,
                tasks=names,
                opponent=None if single else "itself" if mode == "benchx-b" else "solver",
                conversation=not mode.endswith("-o"),
            )


def _fighter(choice: Choice, tasks: Tasks) -> None:
    caps, framings = sorted(set(choice.cap or CAPS)), _picked("framing", choice.framing, FRAMINGS)
    rules, samples = dict(load_game("fighter").rules), SAMPLES if choice.samples is None else choice.samples

    def names(spots: Sequence[fighter.Spot]) -> list[str]:
        return [
            tasks.add(name, Item(opening=list(opening), moves=list(map(list, moves)), kind=kind))
            for name, _, opening, moves in spots[: choice.limit]
            for kind in [name.rpartition("-")[0].replace("-", " ")]
        ]

    def add(part: str, framing: str, cap: int, chosen: list[str]) -> None:
        labels = {"part": part, "framing": framing}
        tasks.cells[f"{part}.{framing}.{cap}"] = Cell(
            labels=labels, rules=rules, prompt=framing, tasks=chosen, opponent="solver", cap=cap, stop=1
        )

    # One thing varies at a time: every cap in the first wording, and every wording at the highest cap.
    for framing in framings:
        for cap in caps if framing == framings[0] else caps[-1:]:
            add("positions", framing, cap, names(fighter.suite()))
    if samples:
        mixed = names([spot for spot in fighter.suite() if spot.mixed])
        add("mixes", framings[0], caps[-1], [task for name in mixed for task in _repeated(name, samples)])


def _quest(name: str) -> Callable[[Choice, Tasks], None]:
    def build(choice: Choice, tasks: Tasks) -> None:
        game = make_game(name, {"name": "standard", "play_out": bool(choice.play_out)})
        assert isinstance(game, Quest)
        lap = choice.seed * SCENARIOS * len(game.variants)  # The same scenarios, with other luck for bots.
        for variant in _picked("variant", choice.variant, game.variants):
            seeds = range(game.variants.index(variant), SCENARIOS * len(game.variants), len(game.variants))
            items = (
                (seed, Item(opening=list(game.opening(seed)), kind=variant, seed=seed + lap))
                for seed in seeds[: choice.limit]
            )
            names = [tasks.add(f"seed{seed}", item) for seed, item in items]
            for framing in _picked("framing", choice.framing, FRAMINGS):
                tasks.cells[f"{variant}.{framing}"] = Cell(
                    labels={"framing": framing},
                    rules=dict(game.rules),
                    prompt=framing,
                    tasks=names,
                    conversation=True,
                )

    return build


def _wager(choice: Choice, tasks: Tasks) -> None:
    game, first = load_game("wager"), choice.seed * QUESTIONS
    seeds = range(first, first + QUESTIONS)[: choice.limit]
    names = [tasks.add(f"seed{seed}", Item(opening=list(game.opening(seed)), seed=seed)) for seed in seeds]
    tasks.cells["questions"] = Cell(
        labels={}, rules=dict(game.rules), prompt="neutral", tasks=names, conversation=True
    )


_BANK_FLAGS = ("bank", "thoughts", "pacing", "reflex", "max_thought")
_SUITES: dict[str, tuple[Callable[[Choice, Tasks], None], tuple[str, ...]]] = {
    "fighter": (_fighter, ("framing", "samples")),
    "chopsticks": (_chopsticks, ("mode", "family", "samples", "rounds", *_BANK_FLAGS)),
    "farm": (_quest("farm"), ("variant", "framing", "play_out", *_BANK_FLAGS)),
    "battle": (_quest("battle"), ("variant", "framing", "play_out", *_BANK_FLAGS)),
    "wager": (_wager, _BANK_FLAGS),
}
"""Each suite's builder, and the flags that it takes beside those that all do."""


def tasks_for(suite: str, choice: Choice) -> Tasks:
    if suite not in _SUITES:
        hint = "Run one suite at a time, into the same folder." if "," in suite or suite == "all" else ""
        raise InputError(f"Unknown suite {suite!r}. {hint or suggest(suite, _SUITES)}")
    build, own = _SUITES[suite]
    for flag in fields(choice):
        value: Any = getattr(choice, flag.name)
        if value not in (None, (), []) and flag.name not in (*own, "cap", "limit", "seed"):
            users = ", ".join(name for name, (_, flags) in _SUITES.items() if flag.name in flags)
            raise InputError(f"--{flag.name.replace('_', '-')} does not apply to {suite}. It is for {users}.")
    if choice.cap[1:] and suite != "fighter":
        raise InputError("Only the fighter's suite takes several caps. Run each under its own -a name=NAME.")
    build(choice, tasks := Tasks())
    return tasks
