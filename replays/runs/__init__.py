"""Code for reading a run's folder, shared by tournaments and benches: its plan, its logs and its spending."""
