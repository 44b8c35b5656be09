"""The exceptions whose messages are written for users to read."""

import difflib
from collections.abc import Iterable


class TokenbrawlError(Exception):
    """A failure whose message says what went wrong and, where possible, how to fix it."""


class InputError(TokenbrawlError):
    """An argument or a file cannot be used."""


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence for an error message that suggests the known word closest to a mistyped one.

    If none is close, the sentence lists the known words.
    """
    choices = list(known)
    folded = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word.lower(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    return f"Choose from: {', '.join(choices[:20])}{', ...' if len(choices) > 20 else ''}."
