"""Playing on a match server. docs/protocol.md defines the messages."""
