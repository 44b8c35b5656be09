"""What the tests and the sample maker share. It uses only Tokenbrawl's public surface."""
