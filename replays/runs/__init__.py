"""What tournaments and benches share when they are read: the schedule, the ledger and match summaries."""
