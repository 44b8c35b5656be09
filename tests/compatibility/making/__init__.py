"""Makes a release's samples, with that release installed. No test imports this."""
