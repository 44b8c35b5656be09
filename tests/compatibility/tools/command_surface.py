"""Describing a command's arguments and flags, from its `--help`."""

import re

from .command import run


def describe(command):
    """A command's `arguments`, in order, and its `flags`. The command "tokenbrawl" is the program itself."""
    done = run(*command.split()[1:], "--help")
    assert done.status == 0, done.err
    arguments, flags = [], {}
    for heading, body in re.findall(r"^(\S[^\n]*):\n((?: +[^\n]*\n)+)", done.out, re.MULTILINE):
        # An entry starts two spaces in, and its further lines start deeper.
        for entry in re.split(r"^  (?=\S)", body, flags=re.MULTILINE)[1:]:
            term = re.split(r"\s{2,}|\n", entry)[0]
            facts = _facts(" ".join(entry.split()))
            if term.startswith("-"):
                names = re.findall(r"(?:^|[,/] )(--?\w[\w-]*)", term)
                flags |= dict.fromkeys(names, {"takes_value": not term.endswith(names[-1])} | facts)
            elif heading == "Arguments":
                arguments.append({"repeats": "..." in term} | facts)
    return {"arguments": arguments, "flags": flags}


def _facts(entry):
    facts = {"required": bool(re.search(r"[\[ ]required\]", entry))}
    if default := re.search(r"\[default: ([^\];]+)", entry):
        facts["default"] = float(default[1]) if re.fullmatch(r"\d+(\.\d+)?", default[1]) else default[1]
    return facts
