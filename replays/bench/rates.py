"""Shares and means, with their 95% intervals."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from statistics import fmean
from typing import Any, TypeVar

from tokenbrawl.replays.tournament.ratings import ratio_interval, wilson

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Rate = dict[str, Any]
"""`value`, `low`, `high` and `n`. What the data cannot give is None."""


def grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for thing in things:
        groups[key(thing)].append(thing)
    return dict(groups)


def mean(values: Iterable[float | None]) -> float | None:
    """Of those that are known."""
    known = [value for value in values if value is not None]
    return round(fmean(known), 6) if known else None


def _rate(values: list[float], interval: Callable[[], tuple[float, float] | None]) -> Rate:
    ends = interval() if values else None
    low, high = (round(end, 6) for end in ends) if ends else (None, None)
    return {"value": mean(values), "low": low, "high": high, "n": len(values)}


def rate(values: Iterable[float]) -> Rate:
    """With Wilson's interval. For values between 0 and 1 that is on the wide side."""
    listed = list(values)
    return _rate(listed, lambda: wilson(fmean(listed), len(listed)))


def clustered(clusters: Iterable[list[float]]) -> Rate:
    """The mean of all the values, where those in one cluster may go together."""
    listed = list(clusters)
    values = [value for cluster in listed for value in cluster]
    return _rate(values, lambda: ratio_interval([(sum(cluster), len(cluster), 1) for cluster in listed]))


def envelope(framings: Mapping[str, Rate]) -> dict[str, Any]:
    """One prompt gives no envelope."""
    values = [found["value"] for found in framings.values() if found["value"] is not None]
    ends = (min(values), mean(values), max(values)) if values[1:] else (None, None, None)
    return dict(zip(("lowest", "mean", "highest"), ends, strict=True)) | {"framings": dict(framings)}
