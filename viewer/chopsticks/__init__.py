"""The art of Chopsticks."""
