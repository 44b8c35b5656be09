"""Farm on screen."""
