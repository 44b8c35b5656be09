"""Benches: one agent on a fixed suite. Their plans, and every figure that is read from their logs."""
