"""The entry point for `python -m tokenbrawl.server`, which runs the `tokenbrawl` command."""

from tokenbrawl.server.cli import main

main()
