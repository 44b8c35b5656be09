"""The art of Farm."""
