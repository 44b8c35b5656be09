"""The art of Wager."""
