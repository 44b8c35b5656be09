"""What every version of the reply grammar provides."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Container
from typing import Literal, NamedTuple

MAX_NOTE = 400

Parse = Callable[[str], str | None]
"""A game's reading of a short piece of text: the action that the whole of it names, or None."""
ReadAction = Callable[[str], tuple[str | None, bool]]
"""A game's reading of a reply: the action that it names, or None, and whether that is legal."""

_ONE_WORD = re.compile(r"[\W_]*+([^\W_]++(?:_[^\W_]++)*+)[\W_]*+")


class Directives(NamedTuple):
    """A reply's optional lines. Each is None if the reply has no valid one."""

    effort: str | None = None
    note: str | None = None
    think: int | Literal["yes"] | None = None
    """The tokens that a `THINK` line asks for, or `yes` if it asks for a thought of no stated size."""


NO_DIRECTIVES = Directives()


def one_word(text: str) -> str | None:
    """The text's only word in lower case, ignoring any punctuation round it. None if it has several."""
    found = _ONE_WORD.fullmatch(text)
    return found[1].lower() if found else None


class Grammar(ABC):
    @abstractmethod
    def read(
        self, text: str, reasoning: str, cut_off: bool, read_action: ReadAction
    ) -> tuple[str | None, bool, Directives]:
        """Read a whole reply: the action that it names, whether that is legal, and its optional lines."""

    @abstractmethod
    def drop_thinking(self, text: str, cut_off: bool = False) -> str:
        """The text without the parts that are marked as thinking."""

    @abstractmethod
    def drop_directives(self, text: str) -> str:
        """The text without its optional lines."""

    @abstractmethod
    def find_answer(self, text: str, parse: Parse) -> str | None:
        """Find the place where the text gives its answer, such as after `ACTION:`, and parse that."""

    @abstractmethod
    def highlighted(self, text: str) -> str:
        """The part that the text sets apart as its answer, as in a LaTeX box; or else all of it."""

    def find_word(self, text: str, actions: Container[str]) -> str | None:
        """`find_answer` for a game in which each action is one word."""
        if text in actions:
            return text
        return self.find_answer(text, lambda part: word if (word := one_word(part)) in actions else None)
