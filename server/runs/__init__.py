"""The engine that plays many matches, for tournaments, comparisons, benches and the match server."""
