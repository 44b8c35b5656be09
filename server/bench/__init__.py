"""Running a bench: choosing its tasks, preparing its folder, and forecasting its cost."""
