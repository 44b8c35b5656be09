"""A rules file, a prompt template and a tournament file written for a release still mean the same."""

import re
from pathlib import Path

from .tools.command import run_json
from .tools.comparing import differences
from .tools.releases import copy_here, each_entry, each_release


@each_entry("results.json")
def test_a_command_gives_the_same_results(release, name, recorded):
    copy_here(release / "files")
    assert differences(recorded["output"], run_json(*recorded["command"]), ["date"]) == []


@each_release
def test_a_prompt_template_keeps_its_words_and_is_filled_in(release):
    copy_here(release / "files")
    parts = re.split(r"^\[(\w+)\]\n", Path("prompt.txt").read_text(encoding="utf-8"), flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    for last, bank in (("turn", 100), ("reflex", 0)):
        shown = run_json("prompt", "--rules", "rules.toml", "--prompt", "prompt.txt", "--bank", bank)
        assert [message["role"] for message in shown["messages"]] == ["system", "user", "assistant", "user"]
        for section, message in zip(("system", "user", "assistant", last), shown["messages"], strict=True):
            # What a placeholder stands for may be reworded, so only the user's own words are compared.
            own_words = re.split(r"(?<!\$)\$[a-z]+", sections[section])
            pattern = ".*".join(re.escape(words.strip().replace("$$", "$")) for words in own_words)
            assert re.fullmatch(pattern, message["content"].strip(), re.DOTALL), section
            assert not re.search(r"\$[a-z]", message["content"]), section
        assert "poke" in shown["messages"][0]["content"], "The rules file's attack is not in the prompt."
