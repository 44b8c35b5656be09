"""The fighter on screen."""
