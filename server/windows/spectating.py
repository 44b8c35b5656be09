"""Joins the viewer to a match server."""

import time
from collections.abc import Iterator
from contextlib import suppress

from tokenbrawl.replays.frames import LogError
from tokenbrawl.replays.record_parser import RecordParser
from tokenbrawl.replays.records import Record, SealedRecord
from tokenbrawl.server.host.spectator_client import SpectatorClient
from tokenbrawl.sim.game import Result
from tokenbrawl.viewer.bracket import Bracket, Data
from tokenbrawl.viewer.catalogue import Entry, Row, row_for
from tokenbrawl.viewer.picker import Picker
from tokenbrawl.viewer.replay import Branch
from tokenbrawl.viewer.window import Screen, Window


class SocketSource:
    def __init__(self, link: SpectatorClient, name: str, match: str) -> None:
        self.name, self._link, self._arriving = name, link, link.watch(match)
        self._parser = RecordParser()
        until = time.monotonic() + 5
        while not self._arriving:
            if time.monotonic() > until:
                raise LogError("The server did not send that match.")
            time.sleep(0.01)

    @property
    def trouble(self) -> str:
        return self._link.problem

    def poll(self) -> Iterator[Record | SealedRecord]:
        while self._arriving:
            yield self._parser.parse_live(self._arriving.popleft())


class ServerCatalogue:
    live = True

    def __init__(self, link: SpectatorClient, meeting: str | None, title: str) -> None:
        self._link, self._meeting, self.title = link, meeting, title
        link.list(meeting)

    @property
    def problem(self) -> str:
        return self._link.problem

    def entries(self) -> list[Entry]:
        found = []
        for listed in self._link.lists.get(self._meeting, []):
            sides = tuple((name, kind) for name, kind in listed["sides"])
            label = f"{' against '.join(name for name, _ in sides)}, {listed['match']}"
            found.append(Entry(listed["match"], label, (sides, listed["score"], listed["live"])))
        return found

    def row(self, entry: Entry) -> Row:
        sides, score, live = entry.state
        result = None if score is None else Result((score, 1 - score), "")
        return row_for(sides, result, None, "Live" if live else "No result")

    def open(self, entry: Entry) -> SocketSource:
        return SocketSource(self._link, entry.label, entry.key)


class ServerFollower:
    def __init__(self, link: SpectatorClient) -> None:
        assert link.board is not None
        self._link, self.title = link, link.board["title"]

    @property
    def latest(self) -> Data | None:
        return self._link.board["tournament"] if self._link.board else None

    @property
    def problem(self) -> str:
        board = self._link.board
        with suppress(KeyError):
            if board and not board["started"] and not self._link.problem:
                missing = (str(entrant["name"]) for entrant in board["entrants"] if not entrant["present"])
                return f"It starts when these have checked in: {', '.join(missing)}"
        return self._link.problem

    def close(self) -> None:
        pass


def first_screen(window: Window, link: SpectatorClient, branch: Branch) -> Screen:
    follower = ServerFollower(link)
    if follower.latest is None:
        return Picker(window, ServerCatalogue(link, None, follower.title), branch)

    def open_meeting(meeting: Data | None) -> str:
        if meeting and meeting["folder"] is None:
            return "That meeting has no matches."
        title = " against ".join(meeting["entrants"]) if meeting else follower.title
        window.push(
            Picker(window, ServerCatalogue(link, meeting["folder"] if meeting else None, title), branch)
        )
        return ""

    return Bracket(window, follower, open_meeting)
