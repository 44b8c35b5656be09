"""From a source's records to a film."""

from pathlib import Path

from tokenbrawl.replays.frames import LogError
from tokenbrawl.replays.log import Log
from tokenbrawl.viewer.film import Film
from tokenbrawl.viewer.games import KITS
from tokenbrawl.viewer.sources import Source


class Feed:
    """Keeps a film up with its source. `film` is None until a header has arrived."""

    def __init__(self, source: Source, wait_for_grades: bool = False) -> None:
        self.source = source
        self.film: Film | None = None
        self.problem = ""
        self._wait = wait_for_grades

    def poll(self) -> bool:
        """Take in what is new, and say whether anything was. After bad data, what came before is kept."""
        changed = False
        if not self.problem and not (self.film and self.film.log.finished):
            try:
                for record in self.source.poll():
                    if record["type"] == "sealed":
                        if self.film:
                            self.film.log.add_sealed(record)
                    elif self.film is None or record["type"] == "header":
                        log = Log.begin(record, Path(self.source.name))
                        self.film = Film(log, KITS[log.match.game.name], self._wait)
                    else:
                        self.film.log.add(record)
                    changed = True
            except LogError as error:
                self.problem, changed = f"{self.source.name}: {error}.", True
        return (self.film is not None and self.film.grading.catch_up()) or changed

    def opened(self) -> Film:
        """The film of a source that should have one by now. Raises LogError."""
        self.poll()
        if self.film is None:
            raise LogError(self.problem or f"{self.source.name}: it is empty, or was cut off in its header.")
        return self.film
