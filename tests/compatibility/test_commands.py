"""A script written for a release finds the same commands, flags, JSON fields, columns and exit statuses."""

from pathlib import Path

from .tools.command import run
from .tools.command_surface import describe
from .tools.comparing import differences, field_changes
from .tools.outputs import outputs_of
from .tools.releases import copy_here, each_entry
from .tools.scripted_model import scripted_model


@each_entry("surface/commands.json")
def test_a_command_keeps_its_arguments_flags_and_defaults(release, name, recorded):
    now = describe(name)
    old, new = ({**dict(enumerate(found["arguments"])), **found["flags"]} for found in (recorded, now))
    assert differences(old, new, ["required"]) == []
    newly_required = [key for key in new if new[key]["required"] and not old.get(key, {}).get("required")]
    assert newly_required == []


@each_entry("surface/outputs.json")
def test_output_keeps_its_fields_and_columns(release, name, recorded):
    copy_here(release / "files")
    outputs = outputs_of(recorded["commands"], recorded["opaque"])
    for command, old, new in zip(recorded["commands"], recorded["outputs"], outputs, strict=True):
        assert field_changes(old["fields"], new["fields"]) == [], command
        if command[0] == "report":
            assert field_changes(old["fields"], new["report.json"]) == []
            for file, columns in old["columns"].items():
                assert new["columns"][file][: len(columns)] == columns, file


def test_exit_statuses_keep_their_meanings():
    Path("foreign.tbr").write_bytes(b"This is not a log.")
    assert run("match", "bot:rush", "bot:turtle").status == 0
    assert run("verify", "foreign.tbr").status == 1
    assert run("match", "bot:no-such-bot", "bot:turtle").status == 2
    with scripted_model(lambda call: None) as model:
        assert run("match", f"openai:scripted-a@{model.url}", "bot:turtle").status == 3
