"""The place of everything that draws a Command Log. It may import `sim` and `replays`."""

__all__: list[str] = []
