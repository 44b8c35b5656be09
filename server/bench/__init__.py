"""Running a bench: choosing its tasks, taking its folder, and what it can cost."""
