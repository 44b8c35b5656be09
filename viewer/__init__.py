"""Draws the records of a Command Log, in a window or to a file.

It has no public Python API: it is used through the command line. Throughout the package, `u` is the layout
unit, which is one pixel at 1280x720, and a point is a complex number, x + iy.
"""

import os

# pygame prints a greeting when it is imported, and standard output is kept for results.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

__all__: list[str] = []
