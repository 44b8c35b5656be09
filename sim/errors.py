"""The errors that users are meant to read."""

import difflib
from collections.abc import Iterable


class TokenbrawlError(Exception):
    """A failure whose message names the cause and, where there is one, the cure."""


class InputError(TokenbrawlError):
    """An argument or a file cannot be used."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    choices = list(known)
    folded = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word.lower(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    return f"Choose from: {', '.join(choices[:20])}{', ...' if len(choices) > 20 else ''}."
