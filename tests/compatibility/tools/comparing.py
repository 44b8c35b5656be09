"""Comparing today's data with a release's. Added fields pass; removed or changed ones do not."""

import math

ALWAYS_VARYING = ("warnings",)


def type_of(value):
    """The JSON name of a value's type."""
    names = {type(None): "null", bool: "boolean", int: "number", float: "number", str: "string"}
    return (names | {list: "list", tuple: "list", dict: "map"}).get(type(value), type(value).__name__)


def differences(recorded, now, varying=(), path="$"):
    """Where `now` lacks or contradicts something in `recorded`, as a list of sentences.

    A field whose name is in `varying` must keep its type, and may hold anything of that type.
    """
    if type_of(recorded) != type_of(now):
        return [f"{path} was {recorded!r:.200} and is {now!r:.200}"]
    found = []
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            if key not in now:
                found.append(f"{path}.{key} is missing")
            elif key not in (*varying, *ALWAYS_VARYING) or type_of(value) != type_of(now[key]):
                found += differences(value, now[key], varying, f"{path}.{key}")
    elif isinstance(recorded, list):
        if len(recorded) != len(now):
            found.append(f"{path} had {len(recorded)} items and has {len(now)}")
        for index, (before, after) in enumerate(zip(recorded, now, strict=False)):
            found += differences(before, after, varying, f"{path}[{index}]")
    elif recorded != now and not (isinstance(recorded, float) and math.isclose(recorded, now, abs_tol=1e-9)):
        found.append(f"{path} was {recorded!r:.200} and is {now!r:.200}")
    return found


def fields_of(data, opaque=(), name_type=type_of):
    """The types found in each field, under the path of its parent: `{"$.agents[]": {".bank": "number"}}`.

    Several types are joined by `|`. Nothing is listed inside a field whose name is in `opaque`.
    """
    found = {}

    def visit(value, parent, name, enter=True):
        found.setdefault(parent, {}).setdefault(name, set()).add(name_type(value))
        if enter and isinstance(value, dict):
            for key, item in value.items():
                visit(item, parent + name, f".{key}", key not in (*opaque, *ALWAYS_VARYING))
        elif enter and isinstance(value, list | tuple):
            for item in value:
                visit(item, parent + name, "[]")

    visit(data, "", "$")
    return {
        parent: {name: "|".join(sorted(types)) for name, types in fields.items()}
        for parent, fields in found.items()
    }


def field_changes(recorded, now, also=None):
    """The recorded fields that are gone, or that have another type. Both are results of `fields_of`.

    `also` maps a type to another that may stand in for it. A field that was only ever seen as null has
    no known type, so it may have any.
    """
    found = []
    for parent, fields in recorded.items():
        for name, types in fields.items():
            allowed = set(types.split("|"))
            allowed |= {other for kind, other in (also or {}).items() if kind in allowed}
            if (current := now.get(parent, {}).get(name)) is None:
                found.append(f"{parent}{name} is missing")
            elif types != "null" and not set(current.split("|")) <= allowed:
                found.append(f"{parent}{name} was {types} and is {current}")
    return found
