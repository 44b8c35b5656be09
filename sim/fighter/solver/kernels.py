"""The compiled arithmetic: matrix games, and the stage game of a position.

It is one file because numba's cache notices a change only in the file of the outermost function.

A matrix game is scaled to lie between 1 and 2 and solved as `maximise sum(y) with A y <= 1`, whose
solution is the column player's mix over the game's value. In a tableau with `n` columns, row `i` says
`basic[i] = t[i, n] - sum(t[i, j] * free[j])`. Variables below `n` are columns; the rest are rows' slacks.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
F = TypeVar("F", bound=Callable[..., Any])

SLACK = 1e-9
"""A mix is optimal if it holds the opponent to the game's value within this."""
NEGLIGIBLE = 1e-6
"""`SLACK` gives a sound action a trace of regret, and an unsound one a trace of the mix. Both become 0."""
_NOISE = 1e-13
_MOST = 16
"""More than the most actions that a ruleset can have."""


def _compiled(function: F) -> F:
    try:
        return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy")(function))
    except RuntimeError:  # There is nowhere to keep the machine code.
        return cast(F, numba.njit(nogil=True, error_model="numpy")(function))


@_compiled
def _maximise(t: Floats, names: Ints, m: int, n: int) -> None:
    """Pivot until the objective in row `m` is at its best. `names` holds free, then basic, variables."""
    for turn in range(1000):
        column, steepest = -1, -_NOISE
        for j in range(n):
            # Taking the lowest name is slow, but cannot go round in circles.
            if t[m, j] < steepest and (turn < 50 or column < 0 or names[j] < names[column]):
                column = j
                if turn < 50:
                    steepest = t[m, j]
        if column < 0:
            return
        # Of the rows that nearly tie, the largest entry is the safest to divide by (Harris's test).
        bound = np.inf
        for i in range(m):
            if t[i, column] > 0:
                bound = min(bound, (max(t[i, n], 0.0) + _NOISE) / t[i, column])
        row, entry = -1, 0.0
        for i in range(m):
            if t[i, column] > entry and t[i, n] <= bound * t[i, column]:
                row, entry = i, t[i, column]
        if row < 0:
            return
        t[row, n] = max(t[row, n], 0.0)
        t[row, column] = 1.0
        inverse = 1.0 / entry
        for j in range(n + 1):
            t[row, j] *= inverse
        for i in range(m + 1):
            factor = t[i, column]
            if i != row and factor != 0:
                t[i, column] = 0.0
                for j in range(n + 1):
                    t[i, j] -= factor * t[row, j]
        names[column], names[n + row] = names[n + row], names[column]
    raise ArithmeticError("the simplex method did not finish")


@_compiled
def _solve(q: Floats, m: int, n: int, t: Floats, names: Ints) -> tuple[float, float]:
    """The game's value and the span of its entries. The final tableau is left in `t`."""
    low, high = np.inf, -np.inf
    for i in range(m):
        for j in range(n):
            low, high = min(low, q[i, j]), max(high, q[i, j])
    span = max(high - low, SLACK)
    for i in range(m):
        for j in range(n):
            t[i, j] = 1 + (q[i, j] - low) / span
        t[i, n] = 1.0
    for j in range(n):
        t[m, j] = -1.0
    t[m, n] = 0.0
    for k in range(m + n + 1):
        names[k] = k
    _maximise(t, names, m, n)
    return min(max(low + (1 / t[m, n] - 1) * span, low), high), span


@_compiled
def _value(q: Floats, m: int, n: int, t: Floats, names: Ints) -> float:
    floor, ceiling = -np.inf, np.inf
    for i in range(m):
        worst = np.inf
        for j in range(n):
            worst = min(worst, q[i, j])
        floor = max(floor, worst)
    for j in range(n):
        best = -np.inf
        for i in range(m):
            best = max(best, q[i, j])
        ceiling = min(ceiling, best)
    return floor if ceiling - floor <= 1e-15 else _solve(q, m, n, t, names)[0]


@_compiled
def _stretch(t: Floats, names: Ints, m: int, n: int, span: float, name: int, u: Floats, moved: Ints) -> float:
    """The most that one variable of a solved game can be while the column player's mix stays optimal.

    The game's objective becomes a constraint, with `SLACK` of room. The tableau reached is left in `u`.
    """
    for i in range(m + 1):
        for j in range(n + 1):
            u[i, j] = t[i, j]
    u[m, n] = t[m, n] - 1 / (1 / t[m, n] + SLACK / span)
    place = 0
    for k in range(m + n + 1):
        moved[k] = names[k]
        if names[k] == name:
            place = k
    for j in range(n + 1):
        u[m + 1, j] = t[place - n, j] if place >= n else -1.0 if j == place else 0.0
    _maximise(u, moved, m + 1, n)
    return float(u[m + 1, n])


@_compiled
def grade(q: Floats, m: int, n: int, regrets: Floats, mix: Floats, work: Floats, labels: Ints) -> float:
    """The value of the game `q[:m, :n]`, with each row's regret and its share of the optimal mix."""
    t, u, turned, names, moved = work[0], work[1], work[2], labels[0], labels[1]
    value, span = _solve(q, m, n, t, names)
    for a in range(m):
        regret = _stretch(t, names, m, n, span, n + a, u, moved) / t[m, n] * span
        regrets[a] = regret if regret >= NEGLIGIBLE else 0.0
        mix[a] = 0.0
        for b in range(n):
            turned[b, a] = -q[a, b]
    # From the other side, the mover is the column player.
    _, span = _solve(turned, n, m, t, names)
    for a in range(m):
        # An action's share times its regret is at most twice the slack.
        if regrets[a] * NEGLIGIBLE <= 2 * SLACK and _stretch(t, names, n, m, span, a, u, moved) > NEGLIGIBLE:
            for i in range(n + 1):
                if moved[m + i] < m:
                    mix[moved[m + i]] += u[i, m]
    most = 0.0
    for a in range(m):
        most = max(most, mix[a])
    total = 0.0
    for a in range(m):
        if mix[a] < NEGLIGIBLE * most:
            mix[a] = 0.0
        total += mix[a]
    for a in range(m):
        mix[a] /= total
    return value


def scratch() -> tuple[Floats, Ints]:
    """Working space for one thread."""
    return np.empty((4, _MOST + 2, _MOST + 2)), np.empty((2, 2 * _MOST + 2), np.int64)


@_compiled
def stage(
    q: Floats,
    later: Floats,
    outcomes: Ints,
    rows: Ints,
    level: Ints,
    at: int,
    m: int,
    n: int,
    h0: int,
    h1: int,
) -> None:
    """Fill `q` with side 0's scores after each pair of choices, from the values one interval later."""
    for a in range(m):
        for b in range(n):
            outcome = at + a * n + b
            after = outcomes[outcome, 0]
            left, right, row = h0 - outcomes[outcome, 1], h1 - outcomes[outcome, 2], rows[after]
            if left <= 0 or right <= 0:
                q[a, b] = 1.0 if left > 0 else 0.0 if right > 0 else level[after] / 2
            elif row >= 0:
                q[a, b] = later[row, left - 1, right - 1]
            else:
                q[a, b] = 1 - later[~row, right - 1, left - 1]


@_compiled
def solve_layer(
    now: Floats,
    later: Floats,
    situations: Ints,
    work: Floats,
    labels: Ints,
    choices: Ints,
    first: Ints,
    outcomes: Ints,
    rows: Ints,
    level: Ints,
) -> None:
    """Fill in the values of some situations, at every pair of healths, for one decision point."""
    q, t, names = work[3], work[0], labels[0]
    for s in situations:
        m, n = choices[s, 0], choices[s, 1]
        for h0 in range(1, now.shape[1] + 1):
            for h1 in range(1, now.shape[2] + 1):
                stage(q, later, outcomes, rows, level, first[s], m, n, h0, h1)
                now[rows[s], h0 - 1, h1 - 1] = _value(q, m, n, t, names)


@_compiled
def grade_positions(
    positions: Ints,
    results: Floats,
    work: Floats,
    labels: Ints,
    values: Floats,
    choices: Ints,
    first: Ints,
    outcomes: Ints,
    rows: Ints,
    level: Ints,
) -> None:
    """Grade side 0 at each (decision, situation, health, health): its value, its regrets, then its mix."""
    q, width = work[3], results.shape[1] // 2
    for k in range(len(positions)):
        decision, s, h0, h1 = positions[k, 0], positions[k, 1], positions[k, 2], positions[k, 3]
        m, n = choices[s, 0], choices[s, 1]
        stage(q, values[decision + 1], outcomes, rows, level, first[s], m, n, h0, h1)
        results[k, 0] = grade(q, m, n, results[k, 1:], results[k, 1 + width :], work, labels)
