"""The rules for reading a reply, by version.

A log names the version that it was judged by, and is always read by that one. So a released version is
never edited: a change that reads any reply differently is a new file here, and a new line in `GRAMMARS`.
"""

from tokenbrawl.sim.grammar.base import Grammar
from tokenbrawl.sim.grammar.version1 import Version1
from tokenbrawl.sim.grammar.version2 import Version2

GRAMMARS: dict[int, Grammar] = {1: Version1(), 2: Version2()}
LATEST_GRAMMAR = max(GRAMMARS)
LATEST_WORDING = 2
"""The version of the words that code puts into prompts, such as the rules. A log names its own, so that a
match resumes with the words that it began with. `agents/prompts` keeps every version."""
