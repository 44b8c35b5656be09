"""Battle on screen."""
