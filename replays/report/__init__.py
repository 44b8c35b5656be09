"""A tournament's report: an HTML page, CSV files and JSON, all made from verified logs."""
