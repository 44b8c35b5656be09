"""Chopsticks: two players take turns, and every position is solved."""
