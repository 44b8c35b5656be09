"""The code for reading a run that tournaments and benches share: schedules, the ledger and summaries."""
