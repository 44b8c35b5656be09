"""Validation of settings that people type, with errors that name the key and the cure."""

import reprlib
from collections.abc import Mapping
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tokenbrawl.sim.errors import InputError, suggest


class Settings(BaseModel):
    """Frozen, with no unknown keys and no silent conversions."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, data: Mapping[str, Any], source: str) -> Self:
        """Validate `data`, or raise an InputError that starts with `source`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            # A mistyped key is also a missing one; the first report is the useful one.
            problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        where = [str(part) for part in problem["loc"] if part != "[key]"]
        key = ".".join(where)
        if problem["type"] == "extra_forbidden":
            message = f"unknown key {key!r}. {suggest(where[-1], _keys_at(cls, where[:-1]))}"
        elif problem["type"] == "missing":
            message = f"{key} is missing."
        elif problem["type"] == "value_error":
            message = f"{key + ': ' if key else ''}{problem['ctx']['error']}."
        else:
            message = f"{key} is {reprlib.repr(problem['input'])}. {problem['msg']}."
        raise InputError(f"{source}: {message}")


class Named(Settings):
    """The least that a ruleset holds."""

    name: Annotated[str, Field(min_length=1, max_length=64)] = "custom"


def _keys_at(model: type[BaseModel], path: list[str]) -> list[str]:
    for part in path:
        if field := model.model_fields.get(part):
            for option in (field.annotation, *get_args(field.annotation)):
                if isinstance(option, type) and issubclass(option, BaseModel):
                    model = option
    return list(model.model_fields)
