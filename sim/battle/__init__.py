"""Battle: one player learns a hidden chart and an opponent's habits, and then they change."""
