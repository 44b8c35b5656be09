"""The client with which an agent plays on a match server. docs/reference/protocol.md defines the messages."""
