"""Finding the runs in one or more folders, and checking that several folders can share one report."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path, PurePosixPath
from typing import Any

from tokenbrawl.replays.grouping import grouped
from tokenbrawl.replays.log.records import METERING, Side
from tokenbrawl.replays.log.writer import changed_settings
from tokenbrawl.replays.runs.bench.plan import BenchPlan, benches_under, read_bench
from tokenbrawl.replays.runs.stored_run import StoredRun
from tokenbrawl.replays.runs.tournament.journal.file import read_rulings
from tokenbrawl.replays.runs.tournament.plan import TournamentPlan, is_tournament, read_plan
from tokenbrawl.sim.core.answer import storable
from tokenbrawl.sim.errors import InputError

Runs = Sequence[StoredRun[Any]]
_LONGEST_SHOWN = 40


def runs_under(folders: Sequence[Path]) -> Runs:
    """Return the tournaments, or the agents' benches, that the folders hold. It reads no logs.

    Raises InputError if a folder holds neither, or if several folders were not made on the same terms.
    """
    runs_in = {folder: _runs_in(folder) for folder in folders}
    for label, (folder, runs) in zip(_labels(folders), runs_in.items(), strict=True):
        for run in runs:
            place = PurePosixPath(storable(run.path.relative_to(folder).as_posix()))
            run.label, run.place = label, label / place if folders[1:] else place
    found = [run for runs in runs_in.values() for run in runs]
    if folders[1:]:
        _require_one_kind(runs_in)
        sections_in = {folder: grouped(runs, _section) for folder, runs in runs_in.items()}
        _require_shared_sections(sections_in)
        for section, runs in grouped(found, _section).items():
            _require_same_terms(
                [(folder, _terms(held[section])) for folder, held in sections_in.items() if section in held]
            )
            _rename_namesakes(runs)
    return found


def _runs_in(folder: Path) -> Runs:
    if folder.is_file():
        raise InputError(
            f"{folder} is a file, and not a tournament's folder. For one log, use `tokenbrawl show`."
        )
    if not folder.exists():
        raise InputError(f"There is no folder {folder}.")
    if is_tournament(folder):
        return [StoredRun(folder, read_plan(folder), renamed=read_rulings(folder).renamed)]
    if not (runs := [StoredRun(path, read_bench(path)) for path in benches_under(folder)]):
        raise InputError(
            f"{folder} is not a tournament's folder, nor a bench's, or its event has not started. "
            "For loose logs, use `watch` or `verify`."
        )
    for same in grouped(runs, lambda run: (run.plan.section, run.plan.agent["name"])).values():
        if same[1:]:
            raise InputError(
                f"{same[0].path} and {same[1].path} hold the same suite under one name. Move one away."
            )
    return runs


def _section(run: StoredRun[Any]) -> str:
    """Return what was played, such as "pacing with seed 1". Results are compared only within a section."""
    if isinstance(plan := run.plan, BenchPlan):
        terms = f" ({plan.terms})" if plan.terms else ""
        return f"{plan.suite}{terms}{' played out' * plan.play_out} with seed {plan.seed}"
    return "a tournament"


def _labels(folders: Sequence[Path]) -> list[str]:
    """Return a distinct name for each folder, which does not reveal the whole of its path.

    Raises InputError if a folder is given twice, or is inside another.
    """
    paths = [folder.resolve() for folder in folders]
    for (first, a), (second, b) in combinations(zip(folders, paths, strict=True), 2):
        if a.is_relative_to(b) or b.is_relative_to(a):
            raise InputError(
                f"{first} and {second} hold the same logs, which would count twice. Give one of them."
            )
    for depth in range(1, max(len(path.parts) for path in paths) + 1):
        if len(set(labels := ["/".join(path.parts[-depth:]) for path in paths])) == len(paths):
            break
    return [storable(label) for label in labels]


def _require_one_kind(runs_in: Mapping[Path, Runs]) -> None:
    """Raise InputError unless all the folders hold benches, or all hold tournaments and no comparison."""
    kinds = {type(runs[0].plan): folder for folder, runs in runs_in.items()}
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[TournamentPlan]} holds a tournament and {kinds[BenchPlan]} a bench, so they were not "
            "made on the same terms. Report them one at a time."
        )
    for folder, runs in runs_in.items():
        if TournamentPlan in kinds and runs[0].plan.pairing.sequential:
            raise InputError(
                f"{folder} holds a comparison, which stopped as soon as its result was clear. "
                "That would bias ratings, so report it by itself."
            )


def _require_shared_sections(sections_in: Mapping[Path, Iterable[str]]) -> None:
    """Raise InputError unless every folder has a section that another has too."""
    for folder, own in sections_in.items():
        others = {section for other, held in sections_in.items() if other != folder for section in held}
        if others.isdisjoint(own):
            raise InputError(
                f"{folder} was not made on the same terms as the rest: it holds "
                f"{', '.join(sorted(own))}, and they hold {', '.join(sorted(others))}. "
                "Results can be compared only under one suite and seed, so report it by itself."
            )


def _terms(runs: Runs) -> dict[str, Any]:
    """Return the terms of one folder's runs of one section, keyed by the words for them in a message."""
    terms: dict[str, Any] = {}
    sides = [side for run in runs for side in run.contenders if METERING[side["kind"]] != "none"]
    for plan in (run.plan for run in runs):
        terms["version of the reply grammar"] = plan.grammar
        terms["version of the prompt's wording"] = plan.wording
        if isinstance(plan, BenchPlan):
            terms["cap on a reply"] = _if_all_equal(side.get("cap", "none") for side in sides)
            terms |= {f"prompt {name}": text for name, text in plan.prompts.items()}
            terms |= {f"ruleset of {name}": cell.rules for name, cell in plan.cells.items()}
            terms |= {f"task {name}": item for name, item in plan.items.items()}
        else:
            terms |= {"game": plan.game, "ruleset": plan.rules.get("name")}
            terms |= {"content of the rules": plan.rules, "prompt": plan.prompt}
    return terms | {"bank": _if_all_equal(map(_bank, sides))}


def _if_all_equal(values: Iterable[Hashable]) -> Hashable:
    """Return the one value that all these have, or None if they differ or there are none."""
    return distinct.pop() if len(distinct := set(values)) == 1 else None


def _bank(side: Side) -> str:
    if "thoughts" in side:
        return f"{side['thoughts']:,} thoughts"
    return "none" if side["bank"] is None else f"{side['bank']:,} tokens"


def _require_same_terms(runs: Sequence[tuple[Path, Mapping[str, Any]]]) -> None:
    """Raise InputError if two runs give different values for a term. None, or no value, matches any."""
    for (first, ours), (second, theirs) in combinations(runs, 2):
        for term, value in ours.items():
            if None not in (value, other := theirs.get(term)) and value != other:
                brief = max(len(str(value)), len(str(other))) <= _LONGEST_SHOWN
                how = f"is {value} in one and {other} in the other" if brief else "is not the same"
                raise InputError(
                    f"{first} and {second} were not made on the same terms: the {term} {how}. "
                    "Their results cannot be compared, so report them one at a time."
                )


def _rename_namesakes(runs: Runs) -> None:
    """Where one name stands for different entrants, add to it the label of each one's first folder.

    In tournaments, entrants with the same name and settings are one entrant. In benches, they never are.
    """
    by_name = grouped(
        ((run, side) for run in runs for side in run.contenders), lambda pair: pair[0].named(pair[1])["name"]
    )
    for name, namesakes in by_name.items():
        labels = [
            next(first.label for first, known in namesakes if _same_entrant(known, side))
            if isinstance(run.plan, TournamentPlan)
            else run.label
            for run, side in namesakes
        ]
        for (run, side), label in zip(namesakes, labels, strict=True) if len(set(labels)) > 1 else ():
            run.renamed[side["name"]] = f"{name} ({label})"
            if run.renamed[side["name"]] in by_name:
                raise InputError(f"Two entrants would be called {name} ({label}). Rename the folder {label}.")


def _same_entrant(one: Side, other: Side) -> bool:
    return not changed_settings(one, other) and one.get("source") == other.get("source")
