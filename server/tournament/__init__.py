"""Running a tournament: its file, its limits, and the handing out of matches."""
