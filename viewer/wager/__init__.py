"""Wager on screen."""
