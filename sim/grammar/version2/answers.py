"""Finding the answer in a reply, once its thinking, markup and lines such as `NOTE:` have been removed.

A "marker" is a label that introduces an answer, such as `ACTION:` or `The answer is:`. A "box" is an answer
that the reply set apart, as with `<answer>` tags (see `markup.BOX`).
"""

import re
from collections import deque
from enum import Enum, auto

from tokenbrawl.sim.grammar.base import Parse
from tokenbrawl.sim.grammar.version2.markup import BOX, BOX_END, BOX_START

_FORMATTING = r"[*_`\"' \t]{0,8}"
_MARKER_WORD = r"(?<![^\W_])(?P<word>action|answer)"
_MARKER = re.compile(rf"{_MARKER_WORD}(?: is)?{_FORMATTING}[:\uff1a]", re.IGNORECASE)
# Matches a marker that ends its line, or a heading such as "## Answer", with any blank lines and opening
# code or maths fences that follow it.
_MARKER_AT_LINE_END = re.compile(
    rf"(?:{_MARKER_WORD}{_FORMATTING}[:\uff1a]|^[#* ]{{1,8}}(?:final )?(?P<heading>action|answer))"
    r"[*_` \t\r]*+\n(?:\s++|```[a-z]*+\s*?\n|\$\$|\\\[)*+",
    re.IGNORECASE | re.MULTILINE,
)
_LONGEST_LEAD, _LONGEST_ANSWER = 80, 1000
_MOST_MARKERS = 200
"""Only this many markers, the last ones, are examined, so that a reply stuck in a loop is quick to read."""

# The words before a marker, within its sentence, say whether it gives the answer.
_SENTENCE_END = re.compile(r"[\n.!?,;:{]")
_WORD = re.compile(r"[^\W_]+(?:['\u2019][a-z]+)?")
_DECIDED = frozenset(
    "final chosen selected actual revised corrected updated real so therefore thus hence instead".split()  # noqa: SIM905
)
_NEUTRAL = frozenset(("my", "the", "our", "your"))
_ABOUT_ANOTHER_ACTION = re.compile(
    r"\b(?:(?:opponent|enemy|their|his|her|its)(?:['\u2019]?s)?"
    r"(?: (?:most|likely|likeliest|probable|possible|predicted|expected|next|best|optimal|current|final))*"
    r"|last|previous|prior|earlier|alternative|alternate|other|another|backup|fallback|rejected|worst|wrong"
    r"|second(?: best)?|(?:for|of|behind|about|against|explain|why)(?: choosing)? (?:this|that|the|my))\Z"
)
_CONDITION = re.compile(
    r"\b(?:if|unless|otherwise|alternatively|example|next (?:turn|time|decision)|later|afterwards)\b",
    re.IGNORECASE,
)
_NOT_NOW = re.compile(
    r"\b(?:would|could|might|not|never|instead of|rather than|\w+['\u2019]d"
    r"|next|follow|following|future|subsequent"
    r"|planned|possible|potential|risky|riskiest|riskier|weakest|dangerous|tempting|considered|avoid|avoided)\b"
)

_ANOTHER_OPTION = re.compile(r"\S or [*_`$\\(]*+\Z")

_REMARK_START = re.compile(
    r"[(,;\u2013\u2014#|]|[.:!][*_`\"']{0,3} | - | // | -> | (?=(?:because|since|as|to|so|for|which)\s)"
    rf"|(?<={BOX_END})",
    re.IGNORECASE,
)
_DOUBT = re.compile(
    r"[\W_]*+(?:but )?(?:(?:no|nope|hmm+|wait|maybe|perhaps)[,.!]|no wait|actually\b|or (?:maybe|perhaps)\b)",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"\b(?:otherwise|else|maybe|actually|wait|instead|alternatively|i mean|make that)\b", re.IGNORECASE
)
_CLAUSE_END = re.compile(r"[(),;:.!?/\u2013\u2014]| - | -> |\b(?:or|and|then)\b", re.IGNORECASE)
_HEDGE = re.compile(r"\b(?:maybe|perhaps|possibly|probably|no|rather|but|also|to(?= [0-9]))\b", re.IGNORECASE)


class _Role(Enum):
    """Whether a marker, such as "ACTION:", or a LaTeX `\\boxed{}` gives the reply's answer.

    A marker's role depends on the words before it. A box is always `ANSWER_IF_READABLE`.
    """

    ANSWER = auto()
    """It gives the answer, even if that cannot be read."""
    ANSWER_IF_READABLE = auto()
    """It gives the answer only if it holds an action. A model may also box a number that it worked out."""
    MENTION = auto()
    """It gives the answer only if nothing else does."""
    DESCRIPTION = auto()
    """It is about some other action, and never gives the answer."""


def join_marker_to_next_line(text: str) -> str:
    """Return the text with any answer on the line below a marker, such as "ACTION:", moved up beside it."""

    def joined(found: re.Match[str]) -> str:
        if _MARKER.match(text, found.end()):
            return found[0]
        return f"{found['word'] or found['heading']}: "

    return _MARKER_AT_LINE_END.sub(joined, text)


def first_and_last_line(text: str) -> list[str]:
    """Return the first and the last of the text's lines that contain a word, not counting code fences."""
    lines = [line for line in text.split("\n") if _WORD.search(line) and not re.fullmatch(r"```\w*\s*", line)]
    return lines[:1] + lines[-1:]


def find(text: str, parse: Parse) -> tuple[bool, str | None]:
    """Return whether the text marks an answer at all, and the action in the last marked answer (or None).

    An answer is marked by a label such as "ACTION:", or by a box. `parse` is the game's function that returns
    the action that a short text names.
    """
    boxes, markers = (deque(pattern.finditer(text), _MOST_MARKERS) for pattern in (BOX, _MARKER))
    places = [(box.start(), _Role.ANSWER_IF_READABLE, box.start(), box.end()) for box in boxes]
    for marker in markers:
        limit = min(len(text), marker.end() + _LONGEST_ANSWER)
        line_end = text.find("\n", marker.end(), limit)
        places.append(
            (marker.start(), _role(text, marker), marker.end(), limit if line_end < 0 else line_end)
        )
    mention, read_until = None, len(text)
    for position, role, start, end in sorted(places, key=lambda place: -place[0]):
        if role is _Role.DESCRIPTION:
            continue
        if text[position] == BOX_START and _follows_marker(text, position):
            continue
        if _ANOTHER_OPTION.search(text, max(0, position - 16), position):
            return True, None
        # What follows a later marker on the same line belongs to that marker.
        part, read_until = text[start : min(end, max(start, read_until))], position
        if role is _Role.MENTION:
            mention = part if mention is None else mention
        elif (action := _action_in(part, parse)) is not None or role is _Role.ANSWER:
            return True, action
    return (False, None) if mention is None else (True, _action_in(mention, parse))


def _follows_marker(text: str, position: int) -> bool:
    """Return whether the boxed answer at `position` has `ACTION:` before it on the same line.

    If so, the caller reads everything after `ACTION:`, and not the box alone.
    """
    line = text[max(0, position - _LONGEST_LEAD) : position].rpartition("\n")[2]
    return any(marker["word"].lower() == "action" for marker in _MARKER.finditer(line))


def _role(text: str, marker: re.Match[str]) -> _Role:
    """Decide whether a marker, such as "ACTION:", gives the answer or only talks about an action.

    The words before it decide: "Final action:" gives the answer, but "Their action:" does not.
    """
    line = text[max(0, marker.start() - _LONGEST_LEAD) : marker.start()].rpartition("\n")[2]
    words = _WORD.findall(_SENTENCE_END.split(line)[-1].lower())
    lead = {word for word in words if not word.isdecimal()} - _NEUTRAL
    if _ABOUT_ANOTHER_ACTION.search(clause := " ".join(words)):
        return _Role.DESCRIPTION
    if marker["word"].lower() == "answer":
        return _Role.ANSWER_IF_READABLE if lead <= _DECIDED else _Role.DESCRIPTION
    if "final" in words[-2:] or (lead and lead <= _DECIDED):
        return _Role.ANSWER
    if _CONDITION.search(re.split(r"[.!?] ", line)[-1]) or _NOT_NOW.search(
        re.split(r"\b(?:so|but)\b", clause)[-1]
    ):
        return _Role.MENTION
    # "ACTION:" in capitals amid ordinary text is the marker that the prompt asked for, even mid-sentence.
    in_a_sentence = marker["word"].isupper() and not line.isupper()
    return _Role.ANSWER if not lead or in_a_sentence else _Role.ANSWER_IF_READABLE


def _action_in(part: str, parse: Parse) -> str | None:
    """Return the action named by `part`, the text in a box or after a marker such as "ACTION:", or None.

    A remark may follow the action, as long as it neither doubts the action nor offers a different one.
    """
    if (action := parse(part)) is not None:
        return action
    first_word = _WORD.search(part)
    start = first_word and _REMARK_START.search(part, first_word.end())
    if not start:
        return None
    head, remark = part[: start.start()], part[start.start() :]
    if "?" in head or _DOUBT.match(remark) or (action := parse(head)) is None:
        return None
    # Another action is offered if it comes straight after the answer, or after a word of correction.
    offered = (parse(_first_clause(words)) for words in _CORRECTION.split(remark))
    return action if all(other in (None, action) for other in offered) else None


def _first_clause(text: str) -> str:
    """Return the text's first clause that contains a word, after dropping hedges such as "maybe"."""
    return next((clause for clause in _CLAUSE_END.split(_HEDGE.sub("", text)) if _WORD.search(clause)), "")
