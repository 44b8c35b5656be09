"""Playing any game without a referee or a log, and running benches."""

import json

from tokenbrawl.agents.prompts.template import default_template, prompter
from tokenbrawl.agents.scripted import bots
from tokenbrawl.agents.turn import Turn
from tokenbrawl.sim.core.answer import Answer
from tokenbrawl.sim.core.bank import Budget
from tokenbrawl.sim.core.match import Match
from tokenbrawl.sim.games import make_game

SCENARIOS = 400


def begin(game, opening):
    match = Match(game, tuple(opening), [Budget(None, "own", "none")] * game.sides)
    match.conversation = game.conversational
    return match


def turn_of(match, side=0, seed=0):
    return Turn(match, side, seed, prompter(match.game, default_template(match.game.name)))


def played(game, seed, act, opening=None):
    """`act` is a bot's name, or gives a turn's reply as text."""
    answer = bots.make(act, game) if isinstance(act, str) else lambda turn: Answer(act(turn))
    match = begin(game, opening or game.opening(seed))
    while match.result is None:
        for side in match.waiting():
            match.rule(side, answer(turn_of(match, side, seed)))
        match.advance()
    return match


def every_scenario(name, act, play_out=False):
    game = make_game(name, {"play_out": play_out})
    return [played(game, seed, act) for seed in range(SCENARIOS)]


def review_of(match):
    return match.game.review([step[:2] for step in match.steps], match.state)


def won(match):
    return match.result.scores == (1,)


def bench(cli, suite, agent, *flags, out="out"):
    done = cli("bench", suite, agent, "--out", out, "--json", *flags)
    done.data = json.loads(done.out) if done.out else None
    return done


def report(cli, folder="out"):
    done = cli("report", folder, "--json", "--replays", 1)
    assert done.status == 0, done.err
    return json.loads(done.out)["suites"]
