"""Draws a stream of Command Log records, in a window or to a file. Its public face is the command line."""

import os

# pygame prints a greeting when it is imported, and standard output is kept for results.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

__all__: list[str] = []
