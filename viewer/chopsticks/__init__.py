"""Chopsticks on screen."""
