"""Tests that what worked with a release still works. See README.md."""
