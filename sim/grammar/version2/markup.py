"""Removing a reply's markup: thinking, LaTeX, answer tags, and chat control tokens such as `<|im_end|>`."""

import re

from tokenbrawl.sim.grammar.version1 import drop_think_tags

BOX_START, BOX_END = "\u27e6", "\u27e7"
BOX = re.compile(rf"{BOX_START}([^{BOX_START}{BOX_END}]*+){BOX_END}")
"""Matches an answer that the reply set apart. `simplify` rewrites every way of doing that, such as
`\\boxed{}` or `<answer>`, into this one form.
"""

_THINKING = r"think(?:ing)?|thoughts?|reason(?:ing)?|analysis|scratchpad|reflection|inner_monologue"
_THINKING_TAGS = [
    (re.compile(start, re.IGNORECASE), re.compile(end, re.IGNORECASE))
    for start, end in (
        (
            rf"<(?!think(?:ing)?>)(?:\w{{1,12}}:)?(?:{_THINKING})>",
            rf"</(?!think(?:ing)?>)(?:\w{{1,12}}:)?(?:{_THINKING})>",
        ),
        (r"\[think\]", r"\[/think\]"),
        (rf"\[(?:{_THINKING})\](?=[^\[]*+\[/)", rf"\[/(?:{_THINKING})\]"),
        ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
        (rf"<\|(?:begin_of_|start_)?(?:{_THINKING})\|>", rf"<\|(?:end_of_|end_|/)(?:{_THINKING})\|>"),
        (rf"<\|channel\|?>(?:{_THINKING}|commentary)", r"<\|channel\|>final|<channel\|>"),
        # If a server strips the `<|channel|>` tags, their names remain: "analysisWe need...assistantfinal".
        (r"\Aanalysis(?-i:(?=[A-Z]))", "assistantfinal"),
    )
]
"""A (start, end) pair of patterns for each way to mark thinking, other than `<think>`."""

_MENTIONED_TAG = re.compile(r"(?:(?<=\w )|(?<=\w `))<think>(?=`? (?:block|tag|section)s?\b)", re.IGNORECASE)
"""Matches a `<think>` that is only mentioned, as in "I will use my <think> block", and opens nothing.

The prompt has those words, so a model may repeat them.
"""

_ANSWER_TAG = r"(?:final[_ ]?)?(?:answer|action|solution)|final"
_BOX_START = re.compile(rf"<(?:{_ANSWER_TAG})>|\[answer\]|<\|begin_of_(?:box|solution)\|>", re.IGNORECASE)
_BOX_END = re.compile(rf"</(?:{_ANSWER_TAG})>|\[/answer\]|<\|end_of_(?:box|solution)\|>", re.IGNORECASE)
_TEMPLATE_TOKEN = re.compile(
    r"(?:<\|(?:im_start|start|start_header_id)\|>|<start_of_turn>)(?:assistant|model)"
    r"|<[|\uff5c][^<>\n]{1,40}>|<\w{1,20}\|>|<(?:end|start|begin)_of_\w{1,20}>"
    r"|</?s>|<(?:eos|bos|eot|eom|pad|unk)>|</?(?:response|output)>|\[/?INST\]",
    re.IGNORECASE,
)
_LATEX_STYLE = re.compile(r"\\(?:text[a-z]{0,4}|math[a-z]{2,3}|operatorname|emph|mbox) ?\{([^{}]*+)\}")
_LATEX_BOX = re.compile(r"\\(?:boxed|fbox) ?\{([^{}]*+)\}")
_LATEX_ESCAPE = re.compile(r"\\([_% ])")
_LATEX_NESTING = 3


def drop_thinking(text: str, cut_off: bool) -> str:
    """Return the text without its thinking, whichever model's tags mark that thinking.

    `cut_off` says that the reply was stopped by its token limit. A tag such as `<reasoning>` that is never
    closed then counts as unfinished thinking.
    """
    text = _MENTIONED_TAG.sub("think", text)
    for start, end in _THINKING_TAGS:
        if (closing := end.search(text)) and not (start.search(text) or text[closing.end() :].strip()):
            text = text[: closing.start()]  # A stray closing tag at the very end marks nothing.
        # A finished reply that opens a tag such as <reasoning>, and never closes it, is all reply.
        elif closing or cut_off:
            text = start.sub("<think>", end.sub("</think>", text))
    return drop_think_tags(text)


def simplify(text: str) -> str:
    """Return the text without chat control tokens such as `<|im_end|>`, and without LaTeX text styles.

    An answer in a LaTeX box, or in tags such as `<answer>`, is rewritten into the form that `BOX` matches.
    """
    if "\\" in text:
        for _ in range(_LATEX_NESTING):
            text = _LATEX_STYLE.sub(r"\1", text)
        text = _LATEX_ESCAPE.sub(r"\1", _LATEX_BOX.sub(rf"{BOX_START}\1{BOX_END}", text))
    if "<" in text or "[" in text:
        text = _TEMPLATE_TOKEN.sub("\n", _BOX_END.sub(BOX_END, _BOX_START.sub(BOX_START, text)))
    if BOX_START in text:
        text = BOX.sub(_without_outer_space, text)
    return text


def _without_outer_space(box: re.Match[str]) -> str:
    return f"{BOX_START}{box[1].strip()}{BOX_END}"
