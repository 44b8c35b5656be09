"""Prompt templates: their sections and placeholders, and filling them in for a turn."""

import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple, TypedDict
from weakref import WeakKeyDictionary

from tokenbrawl.agents.prompts import budget, fighter
from tokenbrawl.sim.bank import Budget, in_reflex
from tokenbrawl.sim.errors import InputError, suggest
from tokenbrawl.sim.files import read_text
from tokenbrawl.sim.game import Game
from tokenbrawl.sim.match import Match


class Message(TypedDict):
    role: str
    content: str


class Wording(NamedTuple):
    """How a game puts its rules, and a position from `Game.observe`, into words."""

    rules: Callable[[Any], str]
    position: Callable[[Any, Mapping[str, Any]], str]


_WORDINGS = {"fighter": Wording(fighter.rules, fighter.position)}
_HEADING = re.compile(r"^\[(system|user|assistant|turn|reflex)\][ \t]*$\n?", re.MULTILINE | re.IGNORECASE)
_FIXED = ("rules", "budget", "extras")
_CHANGING = ("history", "position", "bank", "legal", "cap")


@cache
def default_template(game: str) -> str:
    return (files(__package__) / f"{game}.txt").read_text(encoding="utf-8")


def _sections(text: str) -> list[tuple[str, str]]:
    lead, *rest = _HEADING.split(text)
    named = [(name.lower(), body.strip()) for name, body in zip(rest[::2], rest[1::2], strict=True)]
    return [("system", lead.strip()), *named] if lead.strip() else named


def load_template(path: Path, game: Game[Any]) -> str:
    """A user's template, checked, with any `system`, `turn` or `reflex` it lacks taken from the default."""
    sections = _sections(read_text(path, "prompt file"))
    if not sections:
        raise InputError(f"The prompt file {path} is empty.")
    given = {name for name, _ in sections}
    default = dict(_sections(default_template(game.name)))
    sections += [(name, default[name]) for name in ("system", "turn", "reflex") if name not in given]
    text = "\n".join(f"[{name}]\n{body}\n" for name, body in sections)
    try:
        prompter(game, text)
    except InputError as error:
        raise InputError(f"Prompt file {path}: {error}") from None
    return text


class Prompter:
    """Builds the messages of a turn. All but the last stay the same for a whole match, to be cached."""

    def __init__(self, game: Game[Any], template: str) -> None:
        self._game = game
        self._wording = _WORDINGS[game.name]
        sections = [(name, Template(body)) for name, body in _sections(template)]
        for name, body in sections:
            _check(name, body)
        names = [name for name, _ in sections]
        for name in ("system", "turn", "reflex"):
            if names.count(name) != 1:
                raise InputError(f"it needs exactly one [{name}] section.")
        self._examples = [section for section in sections if section[0] in ("user", "assistant")]
        if [name for name, _ in self._examples] != ["user", "assistant"] * (len(self._examples) // 2):
            raise InputError("each [user] section needs one [assistant] section after it.")
        self._sections = dict(sections)
        self._rules = self._wording.rules(game)
        self._fixed = lru_cache(maxsize=64)(self._preamble)
        self._forms = [_form(self._sections[name]) for name in ("turn", "reflex")]

    def messages(self, match: Match, side: int) -> list[Message]:
        seat, game = match.seats[side], self._game
        cap = match.cap(side)
        values, fixed = self._fixed(seat.budget)
        last = self._forms[in_reflex(seat.bank)].format(
            **values,
            history=_history(match, side),
            position=self._wording.position(game, game.observe(match.state, side)),
            bank=budget.status(match, side),
            legal=", ".join(game.legal(match.state, side)),
            cap="unlimited" if cap is None else cap,
        )
        return [{"role": role, "content": text} for role, text in (*fixed, ("user", last))]

    def _preamble(self, terms: Budget) -> tuple[dict[str, str], list[tuple[str, str]]]:
        values = {"rules": self._rules, "budget": budget.rules(terms), "extras": budget.extras(terms)}
        fixed = [("system", self._sections["system"]), *self._examples]
        return values, [(role, body.substitute(values)) for role, body in fixed]


def _form(body: Template) -> str:
    """The template for `str.format`, which fills it several times as fast."""
    escaped = Template(
        re.sub(r"\$\$|\$\{\w+\}|[{}]", lambda found: found[0] * (1 + (found[0] in "{}")), body.template)
    )
    return escaped.substitute({name: f"{{{name}}}" for name in (*_FIXED, *_CHANGING)})


@lru_cache(maxsize=16)
def prompter(game: Game[Any], template: str) -> Prompter:
    return Prompter(game, template)


def _check(section: str, body: Template) -> None:
    if not body.template:
        raise InputError(f"[{section}] is empty.")
    if not body.is_valid():
        raise InputError(f"[{section}] has a $ that starts no placeholder. Write $$ for a dollar sign.")
    allowed = _FIXED + _CHANGING if section in ("turn", "reflex") else _FIXED
    for name in body.get_identifiers():
        if name in _CHANGING and name not in allowed:
            raise InputError(f"${name} changes every turn, so it belongs under [turn] or [reflex].")
        if name not in allowed:
            raise InputError(f"[{section}] has an unknown placeholder ${name}. {suggest(name, allowed)}")


_told: WeakKeyDictionary[Match, dict[int, dict[int, str]]] = WeakKeyDictionary()
"""The lines of history that each side of a match has been given, so that each is written once."""


def _history(match: Match, side: int) -> str:
    if not match.steps:
        return "The match is starting."
    names = ["you" if other == side else "opponent" for other in range(match.game.sides)]
    order = [side, *range(side), *range(side + 1, len(names))]
    lines = _told.setdefault(match, {}).setdefault(side, {0: "The match so far:"})
    known = len(lines)
    for number, (state, moves, rulings) in enumerate(match.steps[known - 1 :], known):
        played = [move or "(not asked)" for move in moves]
        for ruling in rulings:
            if ruling.side == side and ruling.verdict != "ok":
                played[side] += f" (reply {ruling.verdict})"
        who = ", ".join(f"{names[other]} {played[other]}" for other in order)
        lines[number] = f"{number}. {who}: {match.game.narrate(state, moves, names)}"
    return "\n".join(lines.values())
