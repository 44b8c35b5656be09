"""The match server. docs/hosting.md is its guide, and docs/protocol.md its contract."""
