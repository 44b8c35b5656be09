"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil

import pytest

from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture(autouse=True)
def like_a_checkout(isolated):
    for folder in ("replays/samples", "docs/examples"):
        shutil.copytree(ROOT / folder, folder)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name)
def test_python_examples(page, capsys):
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), {"__name__": "example"})
        assert capsys.readouterr().out


def offline_commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [
        line
        for line in lines
        if line.startswith("tokenbrawl ")
        and not re.search("openai:|anthropic:|ollama:| watch | play | serve | join |--watch", line)
    ]


@pytest.mark.parametrize("page", [p for p in PAGES if offline_commands(p)], ids=lambda page: page.name)
def test_commands_that_need_no_model_or_window(page, cli, tmp_path):
    for line in offline_commands(page):
        command, _, target = line.partition(" > ")
        done = cli(*shlex.split(command, comments=True)[1:])
        assert done.status == 0, f"{line}\n{done.err}"
        if target:
            (tmp_path / target).write_text(done.out, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], link
