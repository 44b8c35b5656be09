"""Running a tournament: reading its file, preparing its folder, and forecasting its cost."""
