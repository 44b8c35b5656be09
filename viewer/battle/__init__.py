"""The art of Battle."""
