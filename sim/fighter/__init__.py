"""The fighting game."""
