"""The exact solution of a fighter ruleset. `cache.solution_of` is the way in."""
