"""Where records come from. The viewer needs nothing else of a file, a running match or a socket."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from tokenbrawl.replays.frames import MAX_LOG_BYTES, LogError, Scanner
from tokenbrawl.replays.record_parser import RecordParser
from tokenbrawl.replays.records import Record, SealedRecord

_FINGERPRINT = 11
"""A log's first bytes hold its header's length and checksum."""


class Source(Protocol):
    name: str

    @property
    def trouble(self) -> str:
        """Why nothing is arriving for now, if that is known."""

    def poll(self) -> Iterable[Record | SealedRecord]:
        """The records that have arrived since the last call, without waiting. Raises LogError.

        A header starts the match afresh.
        """


class FileSource:
    """A log on disk, followed as it grows, and read again if it is replaced."""

    trouble = ""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name
        self._scanner = Scanner()
        self._parser = RecordParser()
        self._start = b""

    def poll(self) -> Iterator[Record]:
        try:
            with self.path.open("rb") as file:
                size, start = os.fstat(file.fileno()).st_size, file.read(_FINGERPRINT)
                if size > MAX_LOG_BYTES:
                    raise LogError(f"it is over the limit of {MAX_LOG_BYTES >> 20} MiB")
                if start != self._start or size < self._scanner.offset:
                    self._scanner, self._start = Scanner(), start
                file.seek(self._scanner.offset)
                data = file.read(size - self._scanner.offset)
        except OSError as error:
            raise LogError(f"it cannot be read: {error.strerror}") from None
        yield from map(self._parser.parse, self._scanner.records(data))
