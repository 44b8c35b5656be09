"""The committed logs are format version 1. They must open, unchanged, in every later release."""

import hashlib
import json
import zlib

import msgpack
import pytest

from support import ROOT
from tokenbrawl.replays import read_log

SAMPLES = ROOT / "replays" / "samples"


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.tbr")), ids=lambda path: path.name)
def test_a_sample_verifies_and_is_described(path):
    assert read_log(path).finished
    assert path.name in (SAMPLES / "README.md").read_text(encoding="utf-8")


def test_a_real_model_played_through_both_sdks_and_reached_reflex_mode():
    models = [read_log(path).summary()["agents"][0] for path in SAMPLES.glob("smollm2-*.tbr")]
    assert {(model["kind"], model["provider"]) for model in models} == {
        ("model", "openai"),
        ("model", "anthropic"),
    }
    assert any(model["reflex_decisions"] for model in models)


def test_checksums_and_hash_are_as_the_format_page_says():
    data = (SAMPLES / "smollm2-openai-sdk.tbr").read_bytes()
    unpacker, at, running, records = msgpack.Unpacker(), 0, 0, []
    unpacker.feed(data)
    for length, checksum, record in unpacker:
        running = zlib.crc32(data[at + 11 : at + 11 + length], running)
        assert running == checksum
        at += 11 + length
        records.append(record)
    header, *replies, end = records
    moves = [[None, None] for _ in range(read_log(SAMPLES / "smollm2-openai-sdk.tbr").match.state.decision)]
    for reply in replies:
        moves[reply["index"]][reply["side"]] = reply["action"]
    state = read_log(SAMPLES / "smollm2-openai-sdk.tbr").match.state
    text = json.dumps([header["game"], header["opening"], moves, state], separators=(",", ":"))
    assert hashlib.sha256(text.encode()).hexdigest() == end["hash"]
