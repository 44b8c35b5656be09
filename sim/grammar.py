"""Reading a reply: its thinking, its `ACTION`, `EFFORT` and `NOTE` lines.

Logs name the grammar they were judged by. A change that reads any reply differently needs a new
version here, with the old reading kept beside it.
"""

import re
from collections.abc import Container

VERSION = 1
EFFORTS = ("off", "low", "high")
MAX_NOTE = 400

_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)
_DRESSING = r"[*_`\"' \t]{0,8}"
_ACTION = re.compile(rf"(?<![^\W_])action{_DRESSING}[:\uff1a]", re.IGNORECASE)
# "Opponent's last action: kick" describes the match; it is not an answer.
_GUESSED = "most|likely|likeliest|probable|possible|predicted|expected|next|best|optimal|current"
_DESCRIBING = re.compile(
    rf"\b(?:(?:opponent|enemy|their)(?:['\u2019]s)?(?:[ _](?:{_GUESSED}))*|last|previous)[ _]\Z",
    re.IGNORECASE,
)
_DIRECTIVE = re.compile(rf"^[-*_`#> \t]{{0,8}}(effort|note){_DRESSING}:(.*)$", re.IGNORECASE | re.MULTILINE)
_ONE_WORD = re.compile(r"[\W_]*+([^\W_]++(?:_[^\W_]++)*+)[\W_]*+")


def drop_thinking(text: str) -> str:
    """The text outside think tags. An open tag runs to the end; a lone closing tag, from the start."""
    if "<" not in text:
        return text
    kept: list[str] = []
    start: int | None = 0
    for tag in _THINK_TAG.finditer(text):
        if tag[1]:
            if start is not None:
                kept.clear()
            start = tag.end()
        elif start is not None:
            kept.append(text[start : tag.start()])
            start = None
    if start is not None:
        kept.append(text[start:])
    return "\n".join(kept)


def _one_word(text: str) -> str | None:
    found = _ONE_WORD.fullmatch(text)
    return found[1].lower() if found else None


def _after_last_marker(text: str) -> str | None:
    for marker in reversed(list(_ACTION.finditer(text))):
        if not _DESCRIBING.search(text, max(0, marker.start() - 48), marker.start()):
            return text[marker.end() :].partition("\n")[0]
    return None


def drop_directives(text: str) -> str:
    return _DIRECTIVE.sub("", text)


def answer_of(text: str) -> str:
    """What follows the last `ACTION:` marker on its line; with no marker, the whole reply."""
    # A note may well plan a later action, so a marker in one counts only if there is no other.
    body = drop_directives(text)
    answer = _after_last_marker(body)
    if answer is None:
        answer = _after_last_marker(text)
    return body if answer is None else answer


def read_action(text: str, actions: Container[str]) -> str | None:
    """The one action that follows the last `ACTION:` marker, or that is the whole reply."""
    if text in actions:
        return text
    word = _one_word(answer_of(text))
    return word if word is not None and word in actions else None


def read_directives(text: str) -> tuple[str | None, str | None]:
    """The last valid `EFFORT` and the last `NOTE` of a reply, each None if there is none."""
    effort = note = None
    if ":" in text:
        for name, rest in _DIRECTIVE.findall(text):
            if name.lower() == "note":
                note = rest.strip("*_` \t\r")[:MAX_NOTE]
            elif (word := _one_word(rest)) in EFFORTS:
                effort = word
    return effort, note
