"""What a prompt tells a side of the match so far. Each part is written once, and kept with the match."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from tokenbrawl.sim.match import Match

_lines: WeakKeyDictionary[Match, dict[int, dict[int, str]]] = WeakKeyDictionary()
_threads: WeakKeyDictionary[Match, dict[int, tuple[Match, list[tuple[str, str]]]]] = WeakKeyDictionary()


def _names(match: Match, side: int) -> list[str]:
    return ["you" if other == side else "opponent" for other in range(match.game.sides)]


def history(match: Match, side: int) -> str:
    if not match.steps:
        return "The match is starting."
    names = _names(match, side)
    order = [side, *range(side), *range(side + 1, len(names))]
    lines = _lines.setdefault(match, {}).setdefault(side, {0: "The match so far:"})
    known = len(lines)
    for number, (state, moves, rulings) in enumerate(match.steps[known - 1 :], known):
        played = [move or "(not asked)" for move in moves]
        for ruling in rulings:
            if ruling.side == side and ruling.verdict != "ok":
                played[side] += f" (reply {ruling.verdict})"
        who = ", ".join(f"{names[other]} {played[other]}" for other in order)
        lines[number] = f"{number}. {who}: {match.game.narrate(state, moves, names)}"
    return "\n".join(lines.values())


def news(match: Match, side: int) -> str:
    """What has happened since the side was last asked, its own move included."""
    lines = []
    for state, moves, rulings in reversed(match.steps):
        told = match.game.narrate(state, moves, _names(match, side))
        lines.append(f"{told[:1].upper()}{told[1:]}.")
        lines += [f"Your reply was {r.verdict}." for r in rulings if r.side == side and r.verdict != "ok"]
        if moves[side] is not None:
            break
    return " ".join(reversed(lines))


def conversation(match: Match, side: int, ask: Callable[[Match, int], str]) -> list[tuple[str, str]]:
    """The side's earlier turns and replies, less their thinking. A resume gives the very same ones."""
    threads = _threads.setdefault(match, {})
    if side not in threads:
        # A second match follows behind, so that each turn is worded from the state and bank that it had.
        behind = Match(
            match.game, match.opening, [seat.budget for seat in match.sides], match.grammar_version
        )
        behind.conversation = True
        if match.inherited:
            behind.inherit([step.moves for step in match.steps[: match.inherited]])
        threads[side] = behind, []
    behind, said = threads[side]
    for step in match.steps[len(behind.steps) :]:
        for ruling in step.rulings:
            if ruling.side == side:
                # Some endpoints refuse an empty message.
                reply = match.grammar.drop_thinking(ruling.answer.text).strip() or "(no reply)"
                said += [("user", ask(behind, side)), ("assistant", reply)]
        behind.pending = {ruling.side: ruling for ruling in step.rulings}
        behind.advance()
    return said
