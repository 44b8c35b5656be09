"""The art and animation of the fighting game."""
