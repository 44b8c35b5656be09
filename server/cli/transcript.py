"""A match in a terminal: the transcript, and the outcome."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tokenbrawl.replays.log import Log
from tokenbrawl.server.cli.terminal import SIDE_MARKS, SIDE_STYLES, dollars, one_line, safe
from tokenbrawl.sim.match import Ruling

_EXCERPT = 200
_REASONS = {"ko": "by knockout", "health": "on health", "position": "on position"}


def print_transcript(out: Console, log: Log, full: bool = False) -> None:
    header, match = log.header, log.match
    rules, opening = one_line(str(header["rules"].get("name"))), ",".join(map(str, header["opening"]))
    prompt = ", custom prompt" if header.get("own_prompt") else ""
    out.print(
        f"{header['game']}, {rules} rules{prompt}, seed {header['seed']}, opening {opening}", style="bold"
    )
    for side, info in enumerate(header["agents"]):
        out.print(Text.assemble(_mark(side), f"  {one_line(info['name'])} ({info['kind']})"))
    for index, (state, moves, rulings) in enumerate(match.steps):
        out.print(Text.assemble(f"\n{index:>3}  ", (match.game.sketch(state, SIDE_MARKS), "bold")))
        _print_faults(out, log, index)
        for ruling in rulings:
            out.print(_ruling_line(ruling))
            _print_words(out, ruling, full)
        out.print(f"     -> {match.game.narrate(state, moves, SIDE_MARKS)}")
    out.print(Text.assemble("\nend  ", (match.game.sketch(match.state, SIDE_MARKS), "bold")))
    _print_faults(out, log, len(match.steps))
    out.print()
    print_outcome(out, log)


def _mark(side: int) -> Text:
    return Text(SIDE_MARKS[side], f"bold {SIDE_STYLES[side]}")


def _print_faults(out: Console, log: Log, index: int) -> None:
    for fault in log.faults:
        if fault["index"] == index:
            line = Text.assemble(_mark(fault["side"]), (f" fault: {one_line(fault['message'])}", "yellow"))
            out.print(Padding(line, (0, 0, 0, 5), expand=False))


def _ruling_line(ruling: Ruling) -> Text:
    line = Text.assemble("     ", _mark(ruling.side), f" {ruling.action:<8}")
    if ruling.metering != "none":
        line.append(f" {ruling.tokens:>5,} tokens")
        if ruling.metering == "estimated":
            line.append(" (estimated)")
        if ruling.reflex:
            line.append(", ").append("REFLEX", "bold red")
        elif ruling.bank is not None:
            line.append(f", bank {ruling.bank:,}")
    if ruling.verdict != "ok":
        line.append("  ").append(ruling.verdict, "bold yellow")
    line.rstrip()
    return line


def _print_words(out: Console, ruling: Ruling, full: bool) -> None:
    text, reasoning = ruling.answer.text.strip(), ruling.answer.reasoning.strip()
    if text.lower() in (ruling.action, f"action: {ruling.action}"):
        text = ""
    for label, words in (("(thinking) ", reasoning), ("", text)):
        if not words:
            continue
        shown = safe(words) if full else one_line(words)
        if not full and len(shown) > _EXCERPT:
            shown = f"{shown[: _EXCERPT // 2]} [...] {shown[-_EXCERPT // 2 :]}"
        # The bar on every line keeps a reply from passing for part of the transcript.
        for line in Text(label + shown).wrap(out, max(20, out.width - 9)):
            out.print(f"       | {line.plain}".rstrip(), style="dim")


def print_outcome(out: Console, log: Log) -> None:
    summary = log.summary()
    out.print(_headline(summary, len(log.match.steps)), style="bold", soft_wrap=True)
    table = Table(box=None, padding=(0, 1), pad_edge=False)
    table.add_column(style="dim")
    for side, agent in enumerate(summary["agents"]):
        table.add_column(
            Text(f"{SIDE_MARKS[side]}  {one_line(agent['name'])}", SIDE_STYLES[side]), overflow="fold"
        )
    columns = [_facts(agent) for agent in summary["agents"]]
    for label in columns[0]:
        table.add_row(label, *(Text(column[label]) for column in columns))
    out.print(table)
    out.print(f"Log: {one_line(str(log.path))}", soft_wrap=True)


def _headline(summary: Mapping[str, Any], decisions: int) -> str:
    if summary["result"] is None:
        return f"Unfinished after {decisions} decision points. The command that started it resumes it."
    scores, reason = summary["result"]["scores"], summary["result"]["reason"]
    if max(scores) == min(scores):
        return f"A draw after {decisions} decision points."
    side = scores.index(max(scores))
    name = one_line(summary["agents"][side]["name"])
    return (
        f"{name} ({SIDE_MARKS[side]}) wins {_REASONS.get(reason, reason)} after {decisions} decision points."
    )


def _facts(agent: Mapping[str, Any]) -> dict[str, str]:
    metered = [how for how in agent["metering"] if how != "none"]
    if not metered or agent["bank"] is None:
        bank = "-"
    elif agent["ran_dry"] is None:
        bank = f"{agent['bank_left']:,} of {agent['bank']:,} left"
    else:
        bank = f"{agent['bank']:,}, dry at decision {agent['ran_dry']}"
    return {
        "kind": agent["kind"] + (", evenly paced" if agent["pacing"] == "even" else ""),
        "tokens": f"{agent['tokens']:,} ({', '.join(metered)})" if metered else "-",
        "bank": bank,
        "replies": ", ".join(f"{number} {verdict}" for verdict, number in agent["verdicts"].items()) or "-",
        "in Reflex Mode": str(agent["reflex_decisions"]) if metered else "-",
        "cost": dollars(agent["cost_usd"]),
    }
