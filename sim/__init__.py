"""The rules of every game and of the Token Bank. They use no clock, network or global randomness."""

from tokenbrawl.sim.errors import InputError, TokenbrawlError

__all__ = ["InputError", "TokenbrawlError"]
