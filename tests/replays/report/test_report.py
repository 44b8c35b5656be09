import csv
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

from support import ROOT
from support.events import logs_in, run_event, write_event
from support.playing import records_in, rewrite
from support.provider import Say, error
from tokenbrawl.replays import read_log
from tokenbrawl.replays.analysis.warnings import for_readers
from tokenbrawl.replays.glossary import WHAT_THIS_IS
from tokenbrawl.replays.report.page import pages
from tokenbrawl.replays.runs.tournament.formats import FILE_FORMATS
from tokenbrawl.replays.runs.tournament.sentences import rating_interval
from tokenbrawl.server import write_report

HOSTILE = '=1+1</pre></title><script>alert(1)</script><img src=x onerror="x">{{ 7*7 }}$\\x$\x1b[2J\u202e'


class Page(HTMLParser):
    def __init__(self, folder="out"):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(Path(folder, "report", "index.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def rows(name):
    with Path("out/report", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def report(cli, folder="out"):
    return json.loads(cli("report", folder, "--json", "--replays", 1).out)


def test_every_figure_comes_from_the_logs(cli, provider):
    provider.answer = lambda request: Say(
        "ACTION: advance" if request.index else "hmm", tokens=min(request.cap, 20)
    )
    model = {"name": "m", "agent": provider.agent(), "bank": 45, "price": {"input": 2, "output": 10}}
    write_event(model, "bot:random", "standin:saver", pairs=3, rules="standard")
    printed, data = run_event(cli, "--no-probe").data, report(cli)
    assert printed.items() <= data.items()
    summaries = {name: read_log(path).summary(grades=True) for name, path in logs_in().items()}
    own = [d for s in summaries.values() for d in s["decisions"] if s["agents"][d["side"]]["name"] == "m"]
    row, entrant = (
        next(item for item in data[key] if item["name"] == "m") for key in ("standings", "entrants")
    )
    live = [1 - d["regret"] / max(d["regrets"].values()) for d in own if d["live"]]
    assert row["accuracy"] == pytest.approx(sum(live) / len(live), abs=1e-6)
    assert row["tokens"] == sum(d["tokens"] for d in own)
    assert row["cost_usd"] == pytest.approx((200 * len(own) + 10 * row["tokens"]) / 1e6)
    assert entrant["reflex_share"] == pytest.approx(sum(d["reflex"] for d in own) / len(own), abs=1e-6)
    assert entrant["verdicts"] == {"ok": len(own) - 12, "unparsed": 12}
    assert [point["bank"] for point in entrant["bank_by_decision"]][:4] == [45, 25, 5, 0]
    assert sum(band["replies"] for band in entrant["tokens_by_stakes"]) == 24
    assert entrant["worst"][0]["regret"] == max(d["regret"] for d in own)
    assert (entrant["answered_as"], entrant["metering"]) == (["m-2026"], {"provider": len(own)})
    assert {r["log"]: r["final_hash"] for r in rows("matches.csv")} == {
        n: s["final_hash"] for n, s in summaries.items()
    }
    assert len(rows("decisions.csv")) == sum(len(s["decisions"]) for s in summaries.values())
    published = data | {"entrants": [one | {"endpoint": None} for one in data["entrants"]]}
    assert json.loads(Path("out/report/report.json").read_text()) == published
    for heading in (
        "The cost frontier",
        "Bank over time",
        "Tokens against stakes",
        "Worst decisions",
    ):
        assert heading in Page().text


@pytest.mark.parametrize("format", FILE_FORMATS)
@pytest.mark.truetype
def test_hostile_names_and_replies_stay_text(cli, provider, format):
    provider.answer = lambda request: Say(f"{HOSTILE}\0", reasoning=HOSTILE)
    model = {"name": HOSTILE, "agent": provider.agent(), "params": {"user": HOSTILE}}
    write_event(model, "bot:rush", "bot:random", title=HOSTILE, format=format)
    printed = cli("tournament", "event.toml", "--out", "out")
    assert "\x1b" not in printed.out + printed.err + cli("report", "out").out
    page = Page()
    assert not page.tags & {"script", "img", "iframe"}
    for link in (value for name, value in page.attributes if name.endswith(("href", "src"))):
        assert (
            link.startswith(("#", "data:image/svg")) or Path("out/report", link.partition("#")[0]).is_file()
        )
    assert page.text.count(HOSTILE[:-5] + "\\x1b[2J\\u202e") >= 6
    cells = [cell for name in ("matches.csv", "decisions.csv") for row in rows(name) for cell in row.values()]
    assert any(cell.startswith("'=1+1") for cell in cells)
    assert not any(cell.startswith("=") or "\0" in cell for cell in cells)


def test_an_unknown_cost_is_not_shown_as_zero(cli, provider):
    write_event(provider.agent(), "bot:rush")
    run_event(cli)
    report(cli)
    assert sorted({row["a_cost_usd"] for row in rows("matches.csv")}) == ["", "0.0"]
    assert "Cost: unknown" in Page().text


def test_a_tournament_with_nothing_played_has_a_report(cli, provider):
    provider.answer = lambda request: error(400, "no")
    write_event(provider.agent(), provider.agent("anthropic"), "bot:rush", format="double-elimination")
    Path("out").mkdir()  # A folder that the command made itself would be removed.
    assert run_event(cli).status == 3
    assert {(row["rating"], row["accuracy"]) for row in report(cli)["standings"]} == {(None, None)}
    assert "to be decided" in Page().text


def test_rules_too_large_to_solve_are_rated_without_grades(cli):
    write_event("bot:rush", "bot:random")
    Path("short.toml").write_text(
        Path("short.toml")
        .read_text()
        .replace("health = 3", "health = 1000")
        .replace("cells = 4", "cells = 40")
    )
    run_event(cli)
    assert [(row["rating"] is None, row["accuracy"]) for row in report(cli)["standings"]] == [
        (False, None)
    ] * 2


@pytest.mark.parametrize("forgery", ["a result edited", "a win copied over a loss"])
def test_a_log_that_fails_is_not_rated(cli, forgery):
    write_event("bot:rush", "bot:random")
    run_event(cli)
    report(cli)
    before, (first, second) = Path("out/report/index.html").read_bytes(), logs_in().values()
    if "edited" in forgery:
        *body, end = records_in(first)
        rewrite(first, [*body, end | {"scores": [1 - end["scores"][0] / 2, 0.25]}])
        assert cli("verify", "out").status == 1
    else:
        shutil.copy(second, first)
    done = cli("report", "out")
    assert (done.status, done.out, first.name in done.err) == (1, "", True)
    assert Path("out/report/index.html").read_bytes() == before


def test_one_agent_at_several_banks_gives_a_curve_without_its_other_pacings(cli):
    savers = [{"name": f"b{bank}", "agent": "standin:saver", "bank": bank} for bank in (6000, 0, 2000)]
    write_event(
        *savers, {"name": "even", "agent": "standin:saver", "pacing": "even"}, rules="standard", pairs=10
    )
    run_event(cli)
    (curve,) = write_report("out", replays=0)["budget_curves"]
    assert [point["bank"] for point in curve["points"]] == [0, 2000, 6000]
    assert curve["points"][0]["high"] < curve["points"][2]["low"]


def test_the_sample_tournament_opens_and_is_what_the_manual_shows(cli):
    shutil.copytree(ROOT / "replays" / "samples" / "smollm2-tournament", "out")
    assert (
        cli("tournament", ROOT / "docs" / "examples" / "smollm2.toml", "--out", "out", "--dry-run").status
        == 0
    )
    data, manual = (
        report(cli),
        (ROOT / "docs" / "explanation" / "real-results.md").read_text(encoding="utf-8"),
    )
    assert data["status"] == "finished"
    for row in data["standings"]:
        line = "{wins}-{draws}-{losses} | {rating:.0f} ({interval}) | {accuracy:.2f}"
        assert line.format(**row, interval=rating_interval(row)) in manual


def test_a_reader_gets_the_caveats_without_the_advice_and_a_prompt_with_its_rules(cli):
    shutil.copytree(ROOT / "replays" / "samples" / "smollm2-tournament", "out")
    data, text = write_report("out", replays=0), Page().text
    assert any("Set `thoughts`" in warning for warning in data["warnings"])
    assert "decisions in Reflex Mode, so its result says little about its thinking." in text
    assert not any(words in text for words in ("`", "--thoughts", "tokenbrawl ", "$rules"))
    assert WHAT_THIS_IS in text
    assert "The stage has cells 0 to 7" in text
    assert all(bad["why"] in text for entrant in data["entrants"] for bad in entrant["worst"])


@pytest.mark.parametrize(
    ("caveat", "advice"),
    [
        ("m never thought: no instinct bought one.", " That may be its choice. If it does not, adapt `x`."),
        ("m had 2 replies refused. A refusal plays no action.", " `tokenbrawl show` prints the reasons."),
        ("Dr. Set forfeited 2 of its matches. Those pairs are not rated.", ""),
        ("Dr. Set was given 2 of the tasks.", " Run it with the others' options."),
    ],
)
def test_only_advice_is_cut_from_a_warning(caveat, advice):
    assert for_readers(caveat + advice, ["m", "Dr. Set"]) == caveat


def test_backticks_in_a_warning_become_code_and_nothing_else_becomes_markup():
    page = pages().from_string("{{ text|with_code }}").render(text="<b> set `a<b`")
    assert page == "&lt;b&gt; set <code>a&lt;b</code>"
