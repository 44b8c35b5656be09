"""Farm: one player plans toward a target, and then the terms change."""
