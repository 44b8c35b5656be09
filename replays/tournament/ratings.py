"""Bradley-Terry ratings on the Elo scale, from mirrored pairs. docs/ratings.md gives the method."""

from collections.abc import Iterable
from math import log, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MEAN, PRIOR_SPREAD = 1500.0, 600.0
ELO = 400 / log(10)
Z = 1.959964
_IMAGINED = 3
"""Pairs of the widest spread that each meeting is given, so that a few alike do not claim certainty."""


class Observation(NamedTuple):
    """One pair: `a`'s score against `b`, out of 2."""

    a: int
    b: int
    score: float
    weight: float = 1


class Ratings(NamedTuple):
    """`groups` are the entrants linked by play. Ratings compare only within one."""

    elo: NDArray[np.float64]
    covariance: NDArray[np.float64]
    groups: list[list[int]]

    def of(self, entrant: int) -> tuple[float, float, float] | None:
        """The rating with its 95% interval, unless the entrant has no complete pair."""
        if not any(entrant in group for group in self.groups):
            return None
        return _interval(self.elo[entrant], self.covariance[entrant, entrant])

    def gap(self, a: int, b: int) -> tuple[float, float, float] | None:
        if not any(a in group and b in group for group in self.groups):
            return None
        c = self.covariance
        return _interval(self.elo[a] - self.elo[b], c[a, a] + c[b, b] - 2 * c[a, b])


def _interval(middle: float, variance: float) -> tuple[float, float, float]:
    half = Z * sqrt(max(0, variance))
    return round(float(middle), 1), round(float(middle - half), 1), round(float(middle + half), 1)


def _laplacian(edges: NDArray[np.float64]) -> NDArray[np.float64]:
    laplacian: NDArray[np.float64] = np.diag(edges.sum(axis=1)) - edges
    return laplacian


def rate(count: int, observations: Iterable[Observation]) -> Ratings:
    pairs, points, squares = np.zeros((3, count, count))
    for a, b, score, weight in observations:
        for row, column, own in ((a, b, score), (b, a, 2 - score)):
            pairs[row, column] += weight
            points[row, column] += weight * own
            squares[row, column] += weight * own * own
    prior, strength = (ELO / PRIOR_SPREAD) ** 2 * np.eye(count), np.zeros(count)
    for _ in range(200):
        chance = 1 / (1 + np.exp(strength - strength[:, None]))
        spread = chance * (1 - chance)
        curvature = _laplacian(2 * pairs * spread) + prior
        step = np.linalg.solve(curvature, (points - 2 * pairs * chance).sum(axis=1) - prior @ strength)
        strength += step / max(1, abs(step).max())
        if abs(step).max() < 1e-10:
            break
    residuals = squares - 4 * chance * points + 4 * chance**2 * pairs
    variance = (residuals + _IMAGINED * 4 * spread) / (pairs + _IMAGINED)
    inverse, groups, centre = np.linalg.inv(curvature), _groups(pairs > 0), np.eye(count)
    for group in groups:
        centre[np.ix_(group, group)] -= 1 / len(group)
    covariance = centre @ inverse @ (_laplacian(pairs * variance) + prior) @ inverse @ centre
    return Ratings(MEAN + ELO * strength, ELO**2 * covariance, groups)


def _groups(met: NDArray[np.bool_]) -> list[list[int]]:
    groups: list[list[int]] = []
    for start in range(len(met)):
        if met[start].any() and not any(start in group for group in groups):
            group = [start]
            for member in group:
                group += [int(other) for other in np.flatnonzero(met[member]) if other not in group]
            groups.append(sorted(group))
    return groups


def ratio_interval(clusters: list[tuple[float, float, float]]) -> tuple[float, float] | None:
    """A 95% interval for a mean of values from 0 to 1, given each pair's sum, count and weight.

    It is Wilson's, at the number of independent values that would vary as much as the pairs do.
    """
    sums, counts, weights = np.array([c for c in clusters if c[1]], float).reshape(-1, 3).T
    if (distinct := weights.sum()) < 2:
        return None
    total = weights @ counts
    mean = min(1, max(0, weights @ sums / total))
    variance = weights @ (sums - mean * counts) ** 2 / total**2 * distinct / (distinct - 1)
    # Student's quantile, by its series: the variance itself comes from few pairs.
    free = distinct - 1
    z = Z + 2.3723 / free + 2.8225 / free**2 + 2.5558 / free**3 + 3 / free**4
    size = min(total, mean * (1 - mean) / variance) if variance > 1e-15 else total
    return wilson(float(mean), float(size), z)


def wilson(mean: float, size: float, z: float = Z) -> tuple[float, float]:
    shift, half = z * z / (2 * size), z * sqrt(mean * (1 - mean) / size + z * z / (4 * size * size))
    return float(max(0, mean + shift - half) / (1 + 2 * shift)), float(
        min(1, (mean + shift + half) / (1 + 2 * shift))
    )
