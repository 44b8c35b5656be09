"""Which frame is on show. It counts beats of the window, and reads no clock."""

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)


class Playback:
    def __init__(self, frame: int = 0) -> None:
        self._position = float(frame)
        self.speed = 1.0
        self.paused = False
        self.reading = False
        """Pause at each decision point."""

    @property
    def frame(self) -> int:
        return int(self._position)

    def seek(self, frame: int, last: int) -> None:
        self._position = max(0, min(frame, last))

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[max(0, min(SPEEDS.index(self.speed) + steps, len(SPEEDS) - 1))]

    def beat(self, last: int, stop: int | None) -> None:
        """Move on by a sixtieth of a second. `stop` is the next frame that has replies to read."""
        if self.paused:
            return
        self._position = min(self._position + self.speed, last)
        if self.reading and stop is not None and self._position >= stop:
            self._position, self.paused = stop, True
