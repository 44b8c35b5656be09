"""Finding the position in a reply, in each of the three forms of answer. Part of the grammar's version."""

import json
import re
from typing import Literal

from tokenbrawl.sim.grammar.base import Grammar

Form = Literal["tag", "json", "free"]

# Any digits, so that 11-15 is read, and then found illegal.
_POSITION = r"(?<![0-9])([0-9]{2}) ?[-\u2010-\u2015\u2212] ?([0-9]{2})(?![0-9])"
_ANYWHERE, _ALONE = re.compile(_POSITION), re.compile(rf"[\W_]*+{_POSITION}[\W_]*+")
_PLACES = {
    "tag": re.compile(r"<move>([^<]*+)</move>", re.IGNORECASE),
    "json": re.compile(r'(?<!\\)"move"\s*+:\s*+"([^"]*+)"', re.IGNORECASE),
}


def read_position(text: str, form: Form, grammar: Grammar) -> str | None:
    """The last answer in the form's place; or a reply that is only a position, as Reflex Mode needs."""
    if form == "free":
        found = _ANYWHERE.findall(grammar.highlighted(text)) or _ANYWHERE.findall(text)
        return "-".join(found[-1]) if found else None
    text = grammar.drop_directives(text)
    placed = _PLACES[form].findall(text)
    alone = _ALONE.fullmatch(grammar.highlighted(placed[-1] if placed else text))
    return "-".join(alone.groups()) if alone else None


def is_asked_json(text: str) -> bool:
    """Whether the whole reply is one JSON object, with `move` and `reasoning` as text."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(data, dict) and all(isinstance(data.get(key), str) for key in ("move", "reasoning"))


def in_form(position: str, form: Form) -> str:
    if form == "json":
        return json.dumps({"reasoning": "", "move": position})
    return f"<move>{position}</move>" if form == "tag" else position
