"""Positions and the moves between them."""

from functools import cache
from itertools import product
from typing import Literal

Position = tuple[int, int, int, int]
"""The fingers on the hands of the player to move, then the other player's."""
POSITIONS: tuple[Position, ...] = tuple((a, b, c, d) for a, b, c, d in product(range(5), repeat=4))
START: Position = (1, 1, 1, 1)
Slip = Literal["wrong side", "both sides", "unreachable"]


@cache
def written(position: Position) -> str:
    return "{}{}-{}{}".format(*position)


def parsed(text: str) -> Position:
    return int(text[0]), int(text[1]), int(text[3]), int(text[4])


def turned(position: Position) -> Position:
    """As the other player sees it."""
    a, b, c, d = position
    return c, d, a, b


def plain(position: Position) -> Position:
    """The same for positions that differ only in which hand is which."""
    a, b, c, d = position
    return min(a, b), max(a, b), min(c, d), max(c, d)


def in_play(position: Position) -> bool:
    return any(position[:2]) and any(position[2:])


def taps(position: Position) -> set[Position]:
    a, b, c, d = position
    hits = [hand for hand in (a, b) if hand]
    return {(a, b, (c + hit) % 5, d) for hit in hits if c} | {(a, b, c, (d + hit) % 5) for hit in hits if d}


def splits(position: Position) -> set[Position]:
    a, b, c, d = position
    return {(left, a + b - left, c, d) for left in range(5) if 0 <= a + b - left < 5 and left not in (a, b)}


@cache
def moves(position: Position) -> tuple[Position, ...]:
    """What each move produces, with the mover's hands still first."""
    return tuple(sorted(taps(position) | splits(position))) if in_play(position) else ()


def slip(position: Position, answer: Position) -> Slip:
    """What is wrong with an answer that no move produces."""
    # A real move written from the other side, or a move that only the other player has.
    if turned(answer) in (*moves(position), *moves(turned(position))):
        return "wrong side"
    return "both sides" if answer[:2] != position[:2] and answer[2:] != position[2:] else "unreachable"
