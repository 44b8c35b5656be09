"""Taking a folder for a run, and making sure that what it holds belongs to this tournament."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tokenbrawl.replays.bench.plan import benches_under
from tokenbrawl.replays.records import Side
from tokenbrawl.replays.tournament.folder import TournamentFolder, TournamentReader
from tokenbrawl.replays.tournament.plan import TournamentPlan, is_tournament, read_plan
from tokenbrawl.replays.writer import changed_settings
from tokenbrawl.server.runs.directory import explaining_write_errors, first_of, locked, read_undamaged
from tokenbrawl.sim.errors import InputError

_CURE = "Nothing was changed. Put it back as it was, or use another folder."


def survey(path: Path, plan: TournamentPlan) -> TournamentFolder:
    """What the folder already holds of the plan. Raises InputError if old logs would be misused or wasted."""
    if not is_tournament(path) and benches_under(path):
        raise InputError(f"{path} holds a bench. Name another folder.")
    earlier = read_plan(path) if is_tournament(path) and any((path / "matches").rglob("*.tbr")) else None
    folder = read_undamaged(path, TournamentReader(path, plan.continuing(earlier) if earlier else plan))
    if earlier and (folder.logs() or folder.changed):
        _compare(earlier, folder.state.plan, folder)
        require_current_grammar(path, folder.state.plan.grammar, plan.entrants)
    elif earlier:
        # No reply was logged, so the earlier terms need not be kept.
        folder = read_undamaged(path, TournamentReader(path, plan))
    if folder.changed:
        raise InputError(f"{first_of(folder.changed)} {_CURE} A changed entrant can join under a new name.")
    return folder


def require_current_grammar(path: Path, grammar: int, sides: Sequence[Side]) -> None:
    if grammar == 1 and (asking := [side["name"] for side in sides if side["pacing"] == "ask"]):
        raise InputError(
            f"{path} was begun by an earlier Tokenbrawl, under rules in which {asking[0]} could not buy "
            "thoughts. Nothing was changed. Use another folder."
        )


def _compare(old: TournamentPlan, new: TournamentPlan, folder: TournamentFolder) -> None:
    fixed = ["seed"]
    if old.pairing.depends_on_results or new.pairing.depends_on_results:
        fixed += ["format", "pairs", "rounds", "names"]
    elif old.pairing.sequential or new.pairing.sequential:
        # A test whose terms are chosen after a look at the results keeps none of its guarantees.
        fixed += ["format", "margin", "alpha", "names"]
    for key in fixed:
        if (before := getattr(old, key)) != (after := getattr(new, key)):
            what = "entrants" if key == "names" else key
            raise InputError(
                f"{folder.path} holds a {old.format} whose {what} was {before}, now {after}. {_CURE}"
            )
    for side, slug in zip(old.entrants, old.slugs, strict=True):
        if side["name"] not in new.names and any(slug in name for name in folder.others):
            for other in new.entrants:
                if other["name"] not in old.names and not changed_settings(
                    side, other | {"name": side["name"]}
                ):
                    raise InputError(
                        f"{side['name']} is now called {other['name']}, so its matches in {folder.path} "
                        f"would be played again. {_CURE}"
                    )


@contextmanager
def claim(path: Path, plan: TournamentPlan) -> Iterator[TournamentFolder]:
    """The folder, locked, with its plan written in it. That keeps the terms that the folder began with."""
    with locked(path):
        folder = survey(path, plan)
        with explaining_write_errors(path):
            folder.state.plan.save(path)
        yield folder
