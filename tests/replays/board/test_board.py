"""`bench` with several agents, `pack` and `board`, from the commands to the site."""

import json
import re
import shutil
import stat
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import pytest

from support.boards import copy_as, repack, rewrite
from support.reasoners import Reasoner, by_model
from tokenbrawl.replays import read_run
from tokenbrawl.replays.board.packing import write_pack
from tokenbrawl.replays.board.rows import read_board
from tokenbrawl.replays.runs.bench.tables import format_cell
from tokenbrawl.server import Suspended, run_bench

HOSTILE = r"<b>x</b> \input{/etc/passwd} 100% a_b|c [d](e)"


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    """Two stand-ins' whole runs of the edition, and a pack of the first."""
    out = tmp_path_factory.mktemp("edition") / "scores"
    results = run_bench("pacing", ["standin:aware", "standin:eager"], out)
    aware, eager = sorted((out / "pacing").glob("standin*"))
    write_pack(aware, pack := out.parent / "aware.zip")
    return {"results": results, "aware": aware, "eager": eager, "pack": pack}


def board_of(*paths):
    shutil.rmtree("scratch", ignore_errors=True)
    return read_board(list(map(Path, paths)), [], Path("scratch"))[0]


@pytest.mark.truetype
def test_a_board_gives_the_benchs_figures_and_keeps_a_strangers_text_as_text(scores, cli):
    copy_as(scores["eager"], "theirs", name=HOSTILE)
    assert "a board can rank it" in cli("pack", "theirs", "theirs.zip").out
    done = cli("board", "theirs.zip", "--run-here", scores["aware"], "--out", "site", "--json")
    data = json.loads(done.out)
    assert (done.status, data["edition"], data["refused"]) == (0, "pacing-1", [])
    assert [(row["rank"], row["trust"], row["timing"], row["edition"]) for row in data["rows"]] == [
        (score.rank, trust, score.timing, "pacing-1")
        for score, trust in zip(scores["results"].scores, ("run here", "replayed"), strict=True)
    ]
    assert [(one["first"], one["real"]) for one in data["differences"]] == [("standin:aware", True)]
    pages = list(Path("site").rglob("*.html"))
    assert not [page for page in pages if "<b>x" in page.read_text(encoding="utf-8")]
    for page in (one for one in pages if one.parent.name != "replays"):
        for link in re.findall(r'href="([^"#:]+)["#]', page.read_text(encoding="utf-8")):
            assert (page.parent / link).is_file(), (page, link)
    latex, markdown = (Path(f"site/tables/leaderboard.{end}").read_text() for end in ("tex", "md"))
    assert r"\textbackslash{}input\{/etc/passwd\} 100\% a\_b\textbar{}c" in latex
    assert r"\<b\>x\</b\> \\input{/etc/passwd} 100% a\_b\|c \[d\](e) (a scripted stand-in)" in markdown
    accuracy = format_cell(data["rows"][0]["accuracy"])  # A bench's own tables round it in this way.
    for file in ("index.html", "tables/leaderboard.md"):
        assert accuracy.small in Path("site", file).read_text(encoding="utf-8")
    pdf = Path("site/figures/timing-against-headroom.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf  # Many publishers refuse Type 3 fonts.


def test_a_run_off_the_edition_is_listed_apart_and_moves_no_row(scores):
    run_bench("pacing", {"agent": "standin:aware", "name": "short"}, "short", limit=2)
    run_bench("pacing", {"agent": "standin:aware", "name": "helped"}, "helped", limit=1, reflex="bot:oracle")
    copy_as(scores["eager"], "secretly", name="secretly")
    rewrite(
        next(Path("secretly").rglob("*.tbr")), lambda header: header.update(prompt=header["prompt"] + "Hint.")
    )
    rows = {row["name"]: row for row in board_of("short", "helped", scores["pack"], "secretly")["rows"]}
    assert {name: row["rank"] for name, row in rows.items() if row["rank"]} == {"standin:aware": 1}
    assert rows["standin:aware"]["timing"] == scores["results"].scores[0].timing
    assert rows["short"]["reason"] == "it has 2 of the edition's 30 pairs of matches"
    assert "bot:oracle played its Reflex Mode" in rows["helped"]["reason"]
    assert "not played on the terms that its plan gives" in rows["secretly"]["reason"]
    together = read_run(scores["aware"], "short")
    assert [(score.rank, score.n) for score in together.scores] == [(1, 60), (None, 4)]
    assert "short is not ranked" in together.warnings[0]


def link():
    entry = ZipInfo("pacing/a/matches/b/c.tbr")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def a_log(files):
    return next(name for name in files if name.endswith(".tbr"))


def test_a_bad_pack_is_refused_with_its_cause_and_the_other_rows_are_built(scores):
    changes = {
        "leaves its folder": lambda files: files.update({"../escaped.txt": b"x"}),
        "is a link": lambda files: files.update({link(): b"/etc/passwd"}),
        "swells past the limit": lambda files: files.update({a_log(files): bytes(33 << 20)}),
        "is missing": lambda files: files.pop(a_log(files)),
        "was altered": lambda files: files.update({a_log(files): files[a_log(files)][:-9]}),
        "is no part of a bench": lambda files: files.update({"agent.py": b"print()"}),
        "did not make it": lambda files: files.pop("pack.json"),
    }
    packs = [repack(scores["pack"], f"{n}.zip", change) for n, change in enumerate(changes.values())]
    Path("text.zip").write_text("Not a zip.")
    data = board_of(*packs, "text.zip", scores["pack"], copy_as(scores["aware"], "again", name="again"))
    causes = [*changes, "not a zip file", "again is the same run as standin:aware"]
    assert [cause in one["reason"] for cause, one in zip(causes, data["refused"], strict=True)] == [True] * 9
    assert ([row["rank"] for row in data["rows"]], list(Path().rglob("escaped.txt"))) == ([1], [])


def test_a_pack_has_no_key_address_or_local_path(provider, monkeypatch, cli):
    monkeypatch.setenv("MY_KEY", "sk-made-up-0123456789")
    provider.answer, provider.models = Reasoner(), ["/home/ann/models/small.gguf"]
    params = {"temperature": 0.5, "user": "ann", "extra_body": {"route": "http://10.0.0.7/x"}}
    agent = {"agent": provider.agent(model=provider.models[0]), "key_env": "MY_KEY", "params": params}
    run_bench("pacing", agent, "scores", limit=1)
    assert "will not rank it, since it has 1 of" in cli("pack", "scores", "run.zip").out
    with ZipFile("run.zip") as archive:
        whole = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
        archive.extractall("unpacked")
    assert not re.search(rb"sk-made|127\.0\.0\.1|10\.0\.0\.7|home.ann", whole)
    (row,) = board_of("run.zip")["rows"]
    assert (row["model"], row["params"]["temperature"], row["matches_audited"]) == ("small.gguf", 0.5, 2)
    assert cli("verify", "unpacked").status == 0


def test_several_agents_play_at_once_under_one_limit(provider, cli):
    provider.answer = by_model(m=Reasoner(), other=Reasoner(instinct_action="advance"))
    agents = [
        {"agent": provider.agent(model=one), "price": {"input": 1, "output": 0}} for one in provider.models
    ]
    with pytest.raises(Suspended, match=r"of \$0.0200 is spent"):
        run_bench("pacing", agents, "out", limit=1, max_cost=0.02, max_thought=500)
    models = [request.body["model"] for request in provider.requests]
    assert (len(models) * 0.0001 <= 0.02, set(models[: len(models) // 2])) == (True, {"m", "other"})
    results = run_bench("pacing", agents, "out", limit=1, max_thought=500)
    assert (len(results.scores), results.cost_usd) == (2, pytest.approx(len(provider.requests) * 0.0001))
    names = ("bench", "pacing", "standin:aware", "standin:eager", "--out", "two", "--limit", 1)
    assert len(json.loads(cli(*names, "--dry-run", "--json").out)["entrants"]) == 2
    assert len(json.loads(cli(*names, "--json").out)["agents"]) == 2
    assert "would be called x" in cli(*names, "-a", "name=x").err
