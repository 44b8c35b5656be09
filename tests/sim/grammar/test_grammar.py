import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenbrawl.sim.core.answer import Answer
from tokenbrawl.sim.core.bank import Budget
from tokenbrawl.sim.core.match import Match
from tokenbrawl.sim.games import make_game
from tokenbrawl.sim.grammar import GRAMMARS
from tokenbrawl.sim.grammar.base import Directives

HARMONY = "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}"
LOOPS = [
    "\\boxed{",
    "<answer>",
    "ACTION:\n",
    "my action: x ",
    "THINK:\n",
    "\n",
    " ",
    "<|",
    "9",
    "```\n",
    "ACTION: (,",
]
ACTIONS = {"advance", "retreat", "block", "jab", "kick", "throw", "low_kick"}


@pytest.fixture(params=GRAMMARS, scope="module")
def read(request):
    """Give a reader for each version of the grammar, to test what all versions must agree on."""
    return lambda text, actions=ACTIONS: reading(request.param, text, actions)[0]


def reading(version, text, actions=ACTIONS, cut_off=False, reasoning=""):
    grammar = GRAMMARS[version]
    return grammar.read(text, reasoning, cut_off, lambda part: (grammar.find_word(part, actions), True))


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("action:JAB", "jab"),
        ("**ACTION:** `kick`", "kick"),
        ('{"action": "throw"}', "throw"),
        ("ACTION: <jab>", "jab"),
        ("ACTION: low_kick\r\nGood luck.", "low_kick"),
        ("  _Block_ \n", "block"),
        ("NOTE: wait\njab", "jab"),
        ("ACTION: jab\nNOTE: next action: kick", "jab"),
        ("ACTION: jab\nOpponent's last action: kick", "jab"),
        ("ACTION: jab\nOpponent's most likely next action: kick", "jab"),
        ("I counter their kick with ACTION: jab", "jab"),
        ("My next action: jab", "jab"),
        ("<think>ACTION: kick</think>jab", "jab"),
        ("ACTION: kick</think>ACTION: jab", "jab"),
        ("ACTION: jab\n<think>or ACTION: kick", "jab"),
        ("<think>ACTION: kick", None),
        ("ACTION: jab\nACTION:", None),
        ("ACTION: jab or kick", None),
        ("reaction: jab", None),
        ("I jab", None),
        ("", None),
    ],
)
def test_reading(read, text, action):
    assert read(text) == action


@pytest.mark.parametrize("version", GRAMMARS)
def test_replies_that_smollm2_really_wrote(version):
    """The replies are to an earlier prompt with five actions. A model labelled the expected readings."""
    lines = Path(__file__).with_name("smollm2_replies.jsonl").read_text(encoding="utf-8").splitlines()
    assert len(lines) > 50
    for reply in map(json.loads, lines):
        action = reading(version, reply["text"], {"advance", "retreat", "attack", "block", "throw"})[0]
        assert action == reply.get(f"action_in_version_{min(version, 2)}", reply["action"])


@pytest.mark.parametrize("version", GRAMMARS)
def test_directives(version):
    assert reading(version, "**EFFORT:** High\nNOTE: a\nnote: b c\nEFFORT: max")[2] == Directives(
        "high", "b c"
    )
    assert reading(version, "NOTE: " + "x" * 999)[2] == Directives(note="x" * 400)
    assert reading(version, "I note: nothing")[2] == Directives()


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        # A later line only mentions an action.
        ("ACTION: retreat\n\nAlternative action: block", "block", "retreat"),
        ("ACTION: block\nReason for this action: they are close", None, "block"),
        ("ACTION: block\nBACKUP ACTION: jab", "jab", "block"),
        ("ACTION: block\nNext action: jab", "jab", "block"),
        ("ACTION: block\nIf they whiff, I would play ACTION: jab", "jab", "block"),
        ("ACTION: block\n- Why I chose this action: it is safe", None, "block"),
        ("ACTION: block\nThe riskiest action: throw", "throw", "block"),
        ("ACTION: block\nThe gap is \\boxed{2}", "block", "block"),
        # A remark after the answer.
        ("ACTION: retreat (out of range)", None, "retreat"),
        ("ACTION: retreat, since a jab would miss", None, "retreat"),
        ("ACTION: **block** - they are close", None, "block"),
        ("ACTION: kick. It outranges their jab.", None, "kick"),
        ("ACTION: advance to close the gap", None, "advance"),
        ("ACTION: retreat, not block", None, "retreat"),
        ("ACTION: block  # the safest action: nothing beats it", None, "block"),
        ('{"action": "throw", "why": "they guard"}', None, "throw"),
        ("ACTION: block, THINK: yes", None, "block"),
        ("ACTION: block - safe against jab and kick", None, "block"),
        ("ACTION: retreat (avoids jab/kick)", None, "retreat"),
        ("ACTION: block (beats jab, kick)", None, "block"),
        ("ACTION: block to counter their jab or kick", None, "block"),
        ("ACTION: block (wait for an opening)", None, "block"),
        ("ACTION: block. If they attack I am safe.", None, "block"),
        ("ACTION: advance (to kick)", None, "advance"),
        ("ACTION: block NOTE: they jab", None, "block"),
        ("ACTION: block Think: yes", None, "block"),
        # A change of mind.
        ("ACTION: jab\nThat will not reach, so ACTION: block", "block", "block"),
        ("ACTION: jab\nA kick would be punished so I play ACTION: block", "block", "block"),
        ("ACTION: jab\nI could be hit, therefore my ACTION: block", "block", "block"),
        ("ACTION: jab\nWait, too far.\nBetter action: block", "block", "block"),
        ("Action: jab - 4 frames\nAction: kick - 8 frames\n\nRecommended action: block", "block", "block"),
        ("Option 1\nAction: jab\nOption 2\nAction: kick\nI choose action: block", "block", "block"),
        ("The final answer is: block", None, "block"),
        ("ACTION: jab\nThat is too short.\nMy final action: retreat", "retreat", "retreat"),
        ("ACTION: jab\nNo, that misses, so I go with ACTION: kick", "kick", "kick"),
        ("ACTION: jab\nRevised action: kick", "kick", "kick"),
        ("ACTION: jab\nFinal answer: kick", "jab", "kick"),
        # The answer on the next line.
        ("**ACTION:**\nblock", None, "block"),
        ("ACTION:\r\n\r\n```\nblock\n```", None, "block"),
        ("### Action\nblock", None, "block"),
        ("Final action:\nACTION: block", "block", "block"),
        # LaTeX and answer tags.
        ("So the answer is \\boxed{block}", None, "block"),
        ("ACTION: $\\boxed{\\text{retreat}}$", None, "retreat"),
        ("$$\n\\boxed{\\textbf{ACTION: low\\_kick}}\n$$", None, "low_kick"),
        ("ACTION: \\(\\mathrm{jab}\\)", None, "jab"),
        ("Guarding is safest.\n<answer>block</answer>", None, "block"),
        ("<final_answer>\nACTION: block\n</final_answer>", "block", "block"),
        ("<action>\nblock\n</action>", None, "block"),
        # Other tags for thinking.
        ("[THINK]ACTION: jab would miss[/THINK]block", None, "block"),
        ("<reasoning>Perhaps ACTION: jab</reasoning>\nretreat", None, "retreat"),
        ("<thought>ACTION: jab\n</thought>block", "jab", "block"),
        ("<seed:think>ACTION: jab\n</seed:think>block", "jab", "block"),
        ("\u25c1think\u25b7ACTION: jab\n\u25c1/think\u25b7block", "jab", "block"),
        ("<|begin_of_thought|>Hm.<|end_of_thought|><|begin_of_solution|>jab<|end_of_solution|>", None, "jab"),
        ("<reasoning>They are close.\nACTION: block", "block", "block"),
        ("ACTION: jab\nI have no <think> block.\nACTION: block", "jab", "block"),
        ("Without my `<think>` tags, then.\nACTION: block", None, "block"),
        ("<think>hm</think>\n[Reasoning] They are close.\nACTION: block", "block", "block"),
        ("ACTION: block\n</reasoning>", "block", "block"),
        # A chat template's tokens left in.
        (HARMONY.format("Too far to jab.", "block"), None, "block"),
        (HARMONY.format("ACTION: jab\n", "I cannot say.<|return|>"), "jab", None),
        ("analysisToo far to jab.assistantfinalACTION: block", None, "block"),
        ("ACTION: <|begin_of_box|>retreat<|end_of_box|>", None, "retreat"),
        ("ACTION: block<end_of_utterance>", None, "block"),
        ("<|im_start|>assistant\nblock<|im_end|>", None, "block"),
        ("ACTION: block</s>", None, "block"),
        ("ACTION: block<\uff5cend\u2581of\u2581sentence\uff5c>", None, "block"),
        # Two actions are no answer, and prose is never guessed at.
        ("ACTION: retreat or block", None, None),
        ("ACTION: retreat, or block", None, None),
        ("ACTION: retreat (or maybe block)", None, None),
        ("ACTION: advance, retreat, block", None, None),
        ("ACTION: jab, then kick", None, None),
        ("ACTION: jab, no wait, block", None, None),
        ("ACTION: jab? No.", None, None),
        ("ACTION: block, if they attack; otherwise jab", None, None),
        ("ACTION: block (safe), or maybe jab", None, None),
        ("Either \\boxed{jab} or \\boxed{kick}", None, None),
        ("ACTION: anything but block", None, None),
        ("ACTION: jab would miss", None, None),
        ("ACTION: not jab, since it misses", None, None),
        ("Alternative action: block", "block", None),
    ],
)
def test_each_version_reads_a_reply_in_its_own_way(text, first, second):
    assert [reading(version, text)[0] for version in (1, 2, 3)] == [first, second, second]


@pytest.mark.parametrize(
    ("text", "reasoning", "cut_off", "action"),
    [
        ("Let me see.\nACTION: retreat\nWait, if they step in then", "", True, None),
        ("ACTION: block\nNo.\nACTION: jab\nBut then", "", True, None),
        ("ACTION: block\nThis is because the opponent is", "", True, "block"),
        ("\nTHINK: yes\n**ACTION:**\nblock\nThis is because", "", True, "block"),
        ("They are close.\nSo I guard.\nACTION: block\n", "", True, "block"),
        ("<reasoning>I might say\nACTION: block", "", True, None),
        ("<|channel|>analysis<|message|>I might say\nACTION: block", "", True, None),
        ("I will guard.\nACTION: block\nTHINK: no\nThe opponent is", "", True, "block"),
        ("", "ACTION: block", False, "block"),
        ("", "I might say\nACTION: block", True, None),
        ("No idea.", "ACTION: block", False, None),
    ],
)
def test_a_reply_that_was_cut_off_or_is_all_reasoning(text, reasoning, cut_off, action):
    for version in (2, 3):
        assert reading(version, text, cut_off=cut_off, reasoning=reasoning)[0] == action


@pytest.mark.parametrize(
    ("line", "think"),
    [
        *((line, "yes") for line in ("THINK", "THINK:", "THINK: yes", "**Think:** Yes.", "THINK: <yes>")),
        *(
            (f"THINK: yes{remark}", "yes")
            for remark in (", no doubt", " because it is close", " to buy a thought")
        ),
        ("THINK yes", "yes"),
        *((f"THINK: {size}", 500) for size in ("500 tokens for a thought", "about 500", "N=500")),
        ("THINK: no\n\nThink.", 0),
        *((line, 1500) for line in ("THINK: 1500", "THINK: 1,500 tokens", "THINK: 1.5k", "THINK 1500")),
        *((line, 300) for line in ("THINK:\n300", "think: yes (300 tokens)", "- THINK: 300 (it is close)")),
        ("THINK: " + "9" * 5000, 10**9),
        *((line, 0) for line in ("THINK: 0", "THINK: no", "THINK: No, save them", "THINK: yes\nTHINK: no")),
        *((line, None) for line in ("THINK: -300", "THINK: five hundred", "THINK: 1e9", "THINK: 2.5", "")),
        *((line, None) for line in ("THINK: 2 cells apart", "THINK: yes or no", "THINK:\nThey are close.")),
        *(
            (line, None)
            for line in ("I think: yes", "THINK: N", "THINK: no way to know, so maybe", "THINK: 3-4")
        ),
    ],
)
@pytest.mark.parametrize("version", [2, 3])
def test_what_a_think_line_asks_for(version, line, think):
    action, _, directives = reading(version, f"ACTION: jab\n{line}")
    assert (action, directives.think) == ("jab", think)


@pytest.mark.parametrize(
    ("text", "think"),
    [
        ("THINK: 400\nIt is", 400),
        ("THINK: yes", "yes"),
        ("THINK: 40", None),
        ("THINK", None),
        ("THINK:", None),
    ],
)
def test_a_think_line_that_was_cut_off_counts_only_if_it_is_whole(text, think):
    for version in (2, 3):
        assert reading(version, f"ACTION: jab\n{text}", cut_off=True)[2].think == think


def test_version_1_knows_neither_medium_effort_nor_think():
    text = "EFFORT: medium\nTHINK: 90\nACTION: jab"
    assert [reading(version, text)[2] for version in (1, 2)] == [Directives(), Directives("medium", think=90)]


@pytest.mark.parametrize(
    ("game", "rules", "text", "action"),
    [
        ("chopsticks", {}, "So I tap: $\\boxed{11-12}$", "11-12"),
        ("chopsticks", {}, "<move>\\boxed{\\text{11-12}}</move>", "11-12"),
        ("chopsticks", {"answer": "free"}, "\\boxed{11-12}, which beats 02-11", "11-12"),
        ("farm", {}, "ACTION: build (it pays back)", "build"),
        ("battle", {}, "<answer>switch hux</answer>", "switch hux"),
        ("battle", {}, "ACTION: switch hux, since it is fresh", "switch hux"),
        ("wager", {}, "The answer is \\boxed{B}", "b"),
    ],
)
def test_every_game_reads_by_the_version_that_its_match_names(game, rules, text, action):
    game = make_game(game, rules)
    matches = [Match(game, game.opening(0), [Budget(None, "own", "none")] * game.sides, v) for v in (1, 2)]
    assert [match.rule(0, Answer(text)).named == action for match in matches] == [False, True]


@given(st.text())
def test_the_last_line_decides_whatever_came_before(read, text):
    assert read(text.replace("<", "") + "\nACTION: jab") == "jab"


@pytest.mark.parametrize("unit", ["ACTION", "*", "_a", "<think>", "action" + " " * 7, "NOTE:\n", *LOOPS])
def test_a_model_stuck_in_a_loop_is_read_without_hanging(read, unit):
    assert read(unit * (200_000 // len(unit))) is None
