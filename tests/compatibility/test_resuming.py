"""What a release left half done resumes on the terms that it began with."""

import json
from collections import Counter
from pathlib import Path

from .tools.command import run, serving
from .tools.comparing import differences
from .tools.releases import copy_here, each_entry, each_release, load
from .tools.scripted_model import scripted_model
from .tools.stored import move_endpoint, records_under, replaced, rulings_under
from .tools.wire import play_event, request_key

OF_THE_RUN = ("dates", "programs", "game_versions", "grammar_versions")
"""The fields of a bench's JSON that say when, and with which versions, its logs were made."""


def assert_only_added_to(before, after):
    """Every log still has its header's fields and, in order, all its other records."""
    for name, (header, *records) in before.items():
        if not records:
            continue  # A log that holds only a header is begun afresh.
        assert differences(header, after[name][0], ["version", "program"]) == [], name
        assert after[name][1 : 1 + len(records)] == records, name


@each_entry("half-done/resumed.json")
def test_a_run_resumes_as_the_release_resumed_it(release, name, recorded):
    copy_here(release / "half-done" / recorded["sample"])
    folder, replies = Path(recorded["folder"]), {key: reply for key, *reply in recorded["calls"]}
    with scripted_model(lambda call: replies.get(call.key)) as model:
        move_endpoint(Path(), recorded["endpoint"], model.url)
        before = records_under(folder)
        done = run(*replaced(recorded["command"], recorded["endpoint"], model.url), "--json")

    # The release asked only for what was not recorded. So a repeated probe or reply fails this too.
    assert Counter(call.key for call in model.calls) == Counter(key for key, *_ in recorded["calls"])
    assert done.status == 0, done.err
    output = replaced(json.loads(done.out), model.url, recorded["endpoint"])
    assert_only_added_to(before, records_under(folder))
    rulings = rulings_under(folder)
    assert rulings.keys() == recorded["logs"].keys()
    assert differences(recorded["logs"], rulings) == []
    assert differences(recorded["output"], output, OF_THE_RUN) == []


@each_release
def test_a_hosted_event_resumes_with_the_same_tokens(release):
    copy_here(release / "half-done/hosted")
    recorded = load(release / "half-done/hosted-resumed.json")
    folder, replies = Path(recorded["folder"]), {key: reply for key, *reply in recorded["requests"]}
    tokens, before, asked = load(folder / "tokens.json"), records_under(folder), []

    def answer(name, request):
        asked.append(request_key(name, request))
        return replies.get(asked[-1], ("block", 1))

    with serving(*recorded["serve"]) as server:
        farewells = play_event(server.url, tokens, answer)
        output = server.final_json()

    assert sorted(asked) == sorted(replies)
    assert load(folder / "tokens.json") == tokens
    assert_only_added_to(before, records_under(folder))
    assert differences(recorded["logs"], rulings_under(folder)) == []
    assert differences(recorded["done"], farewells) == []
    assert differences(recorded["output"], output) == []
