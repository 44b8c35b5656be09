"""The rules of every game and of the Token Bank. No clock, no network, no global randomness."""

from tokenbrawl.sim.errors import InputError, TokenbrawlError

__all__ = ["InputError", "TokenbrawlError"]
