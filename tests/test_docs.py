"""The manual's examples run, the output that it quotes is real, and its links lead somewhere.

A page's blocks are taken in order, in one folder and one Python namespace. The fence says what to do:

    python               run it
    sh                   run each `tokenbrawl` command in it that needs no model, server or window
    text                 find each of its lines in the output of the block before it
    ANY title="NAME"     save it as the file NAME
    py, console, others  nothing
"""

import re
import shlex
import shutil
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

from support import ROOT

MANUAL = [page for page in sorted((ROOT / "docs").rglob("*.md")) if "node_modules" not in page.parts]
PAGES = [ROOT / "README.md", ROOT / "replays/samples/README.md", *MANUAL]
FENCE = re.compile(r'^( *)```(\w*)(?: title="(.+?)")?\n(.*?)^\1```$', re.M | re.S)
NEEDS_MORE = re.compile(
    r"openai:|anthropic:|ollama:|--watch|^tokenbrawl (watch|play|serve|join|demo(?!.*--no-window))\b"
)
NOT_OUR_DEPENDENCIES = ("pandas", "polars")


class Block(NamedTuple):
    language: str
    file_name: str
    text: str


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    found = FENCE.findall(page.read_text(encoding="utf-8"))
    return [Block(language, file_name, dedent(text)) for _, language, file_name, text in found]


def prose(page):
    return FENCE.sub("", page.read_text(encoding="utf-8"))


def offline_commands(block):
    lines = block.text.replace("\\\n", "").splitlines() if block.language == "sh" else []
    return [line for line in lines if line.startswith("tokenbrawl ") and not NEEDS_MORE.search(line)]


def has_examples(page):
    return any(block.language == "python" or offline_commands(block) for block in blocks(page))


def run_command(cli, line):
    command, _, target = line.partition(" > ")
    arguments = shlex.split(command, comments=True)[1:]
    few_replays = ["--replays", 3] if arguments[0] == "report" else []  # The rest only take time.
    done = cli(*arguments, *few_replays)
    assert done.status == 0, f"{line}\n{done.err}"
    if target:
        Path(target).write_text(done.out, encoding="utf-8")
    return done.out


def run_python(code, page, namespace):
    try:
        exec(compile(code, name_of(page), "exec"), namespace)
    except ModuleNotFoundError as error:
        if error.name in NOT_OUR_DEPENDENCIES:
            pytest.skip(f"The rest of the page needs {error.name}")
        raise


def single_spaced(text):
    return " ".join(text.split())


def links(page):
    """Each local link and image of a page, as written, with the file and the anchor that it names."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        yield link, (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name_of)
def test_examples(page, cli, capsys, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    for folder in ("replays/samples", "docs/examples"):
        shutil.copytree(ROOT / folder, folder, ignore=shutil.ignore_patterns("node_modules"))
    namespace, output = {"__name__": "example"}, ""
    for block in blocks(page):
        if block.file_name:
            Path(block.file_name).write_text(block.text, encoding="utf-8")
        elif block.language == "python":
            run_python(block.text, page, namespace)
            output = capsys.readouterr().out
            assert output, block.text
        elif block.language == "sh":
            output = "".join(run_command(cli, line) for line in offline_commands(block))
        elif block.language == "text":
            for line in block.text.splitlines():
                assert single_spaced(line) in single_spaced(output)


@pytest.mark.parametrize("name", ["bots", "knockout", "smollm2", "thoughts"])
def test_example_tournament_files_are_valid(name, cli):
    done = cli("tournament", ROOT / f"docs/examples/{name}.toml", "--out", name, "--dry-run")
    assert done.status == 0, done.err


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_anchors_and_images(page):
    for link, target, anchor in links(page):
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    assert set(MANUAL) - {target for _, target, _ in links(ROOT / "README.md")} == set()


def test_every_image_is_used():
    used = {target for page in PAGES for _, target, _ in links(page)}
    assert set((ROOT / "docs/images").iterdir()) - used == set()
