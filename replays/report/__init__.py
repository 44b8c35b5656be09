"""A tournament's report: a page, CSV files and JSON, all from verified logs."""
