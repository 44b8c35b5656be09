"""Version 1 of the reply grammar. Released logs depend on it, so it must never read a reply differently."""

import re

from tokenbrawl.sim.grammar.base import (
    MAX_NOTE,
    NO_DIRECTIVES,
    Directives,
    Grammar,
    Parse,
    ReadAction,
    one_word,
)

EFFORTS = ("off", "low", "high")

_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>", re.IGNORECASE)
_FORMATTING = r"[*_`\"' \t]{0,8}"
_ACTION = re.compile(rf"(?<![^\W_])action{_FORMATTING}[:\uff1a]", re.IGNORECASE)
# "Opponent's last action: kick" describes the match; it is not an answer.
_GUESSED = "most|likely|likeliest|probable|possible|predicted|expected|next|best|optimal|current"
_DESCRIBING = re.compile(
    rf"\b(?:(?:opponent|enemy|their)(?:['\u2019]s)?(?:[ _](?:{_GUESSED}))*|last|previous)[ _]\Z",
    re.IGNORECASE,
)
_DIRECTIVE = re.compile(rf"^[-*_`#> \t]{{0,8}}(effort|note){_FORMATTING}:(.*)$", re.IGNORECASE | re.MULTILINE)


class Version1(Grammar):
    """The first grammar, which knows `<think>` tags, the `ACTION:` marker, and `EFFORT` and `NOTE` lines."""

    full_cap_means_cut_off = False

    def read(
        self, text: str, reasoning: str, cut_off: bool, read_action: ReadAction
    ) -> tuple[str | None, bool, Directives]:
        text = drop_think_tags(text)
        return *read_action(text), _directives(text)

    def drop_thinking(self, text: str, cut_off: bool = False) -> str:
        return drop_think_tags(text)

    def drop_directives(self, text: str) -> str:
        return _DIRECTIVE.sub("", text)

    def find_answer(self, text: str, parse: Parse) -> str | None:
        """Parse the rest of the line after the last `ACTION:` marker, or the whole reply if it has none."""
        # A note may well plan a later action, so a marker in one counts only if there is no other.
        body = self.drop_directives(text)
        answer = _after_last_marker(body)
        if answer is None:
            answer = _after_last_marker(text)
        return parse(body if answer is None else answer)

    def highlighted(self, text: str) -> str:
        return text


def drop_think_tags(text: str) -> str:
    """Return the text that lies outside `<think>` and `<thinking>` tags.

    A tag that is never closed hides everything after it. A closing tag that was never opened hides everything
    before it.
    """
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


def _after_last_marker(text: str) -> str | None:
    """Return the rest of the line after the last `ACTION:` that gives an answer, or None if none does."""
    for marker in reversed(list(_ACTION.finditer(text))):
        if not _DESCRIBING.search(text, max(0, marker.start() - 48), marker.start()):
            return text[marker.end() :].partition("\n")[0]
    return None


def _directives(text: str) -> Directives:
    """Return the values of the text's last valid `EFFORT` line and its last `NOTE` line."""
    if ":" not in text:
        return NO_DIRECTIVES
    effort = note = None
    for name, rest in _DIRECTIVE.findall(text):
        if name.lower() == "note":
            note = rest.strip("*_` \t\r")[:MAX_NOTE]
        elif (word := one_word(rest)) in EFFORTS:
            effort = word
    return Directives(effort, note)
