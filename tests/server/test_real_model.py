"""Whole matches against a real endpoint. Opt in by naming agents, with spaces between them:

TOKENBRAWL_TEST_AGENTS="ollama:smollm2:135m" pytest tests/server/test_real_model.py
"""

import os

import pytest

from tokenbrawl.replays import read_log
from tokenbrawl.server import play_match

ENVIRONMENT = dict(os.environ)


@pytest.mark.parametrize("agent", ENVIRONMENT.get("TOKENBRAWL_TEST_AGENTS", "").split())
def test_a_whole_match_into_reflex_mode(agent, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    play_match(agent, "bot:rush", bank=12, opening=(0, 7, 0), out="real.tbr")
    summary = read_log("real.tbr").summary()
    model = summary["agents"][0]
    assert summary["status"] == "finished"
    assert model["reflex_decisions"] > 0
    assert set(model["metering"]) == {"provider"}
    assert "overdrawn" not in model["verdicts"]
