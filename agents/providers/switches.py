"""The request fields that control a model's thinking, in the order in which to try them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tokenbrawl.agents.providers.endpoints import Endpoint
from tokenbrawl.sim.ruling import Phase

BUDGET = "$budget"
TIME_IS_UP = (
    "\n\nMy thinking time is over. I will now give only the final answer, in the form that was asked for.\n"
)
"""What a server that can do so writes at the end of a thought that has used its budget."""


class Switch(NamedTuple):
    fields: dict[str, Any]
    pattern: dict[str, Any]
    """The fields before a thinking budget was filled in. A refusal is remembered by this."""
    budget: int | None = None


NO_SWITCH = Switch({}, {})


def switches(endpoint: Endpoint, effort: str | None, phase: Phase | None, cap: int) -> Iterator[Switch]:
    """From the nearest to what is wanted to the least near. `cap` is the one that the request will carry."""
    if effort is None:
        return
    first = endpoint.thought if phase == "thought" and effort != "off" else endpoint.instinct if phase else []
    budget = min(_budget_within(cap), endpoint.most_budget or cap)
    for listed in (*first, *endpoint.efforts[effort]):
        pattern = _filled(listed, {"$effort": effort, "$message": TIME_IS_UP})
        fields = _filled(pattern, {BUDGET: budget})
        if fields != pattern:
            if budget >= endpoint.least_budget:
                yield Switch(fields, pattern, budget)
        elif _fixed_budget(fields) < cap:
            yield Switch(fields, pattern)


def _budget_within(cap: int) -> int:
    """The thinking budget that leaves room under the cap for a short answer."""
    return cap - min(cap // 2, max(64, min(512, cap // 8)))


def _fixed_budget(fields: Mapping[str, Any]) -> int:
    thinking = fields.get("thinking")
    return int(thinking.get("budget_tokens", 0)) if isinstance(thinking, dict) else 0


def _filled(value: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, values) for key, item in value.items()}
    return values.get(value, value) if isinstance(value, str) else value
