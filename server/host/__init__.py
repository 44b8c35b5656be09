"""The match server.

docs/reference/server.md explains how to use it, and docs/reference/protocol.md specifies its messages.
"""
