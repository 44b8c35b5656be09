"""Driving the viewer through pygame's event queue, and looking at what it draws."""

import time
from itertools import combinations
from pathlib import Path

import pygame

from tokenbrawl.server.windows.played_matches import Seats
from tokenbrawl.viewer.duel import Duel, brancher
from tokenbrawl.viewer.export import Camera
from tokenbrawl.viewer.feed import Feed
from tokenbrawl.viewer.kit import View
from tokenbrawl.viewer.picker import browse
from tokenbrawl.viewer.replay import Replay
from tokenbrawl.viewer.sources import FileSource
from tokenbrawl.viewer.text import Pen
from tokenbrawl.viewer.window import Window


def film_of(path):
    return Feed(FileSource(Path(path)), wait_for_grades=True).opened()


def pixels(surface):
    return pygame.image.tobytes(surface, "RGB")


def picture(film, frame, size=(1280, 720), **view):
    return Camera(film, size, View(**view)).picture(frame)


def written(monkeypatch):
    """A list that gathers each line of text as it is drawn, with the box that it took on its surface."""
    lines, write = [], Pen.write

    def spy(pen, surface, text, *arguments, **options):
        box = write(pen, surface, text, *arguments, **options)
        lines.append((text, box, surface))
        return box

    monkeypatch.setattr(Pen, "write", spy)
    return lines


def overlapping(lines):
    """The pairs of gathered lines whose letters collide. A line's box is taller than its letters."""
    return [
        (a, b)
        for (a, first, on), (b, second, other) in combinations(lines, 2)
        if on is other
        and (a, first) != (b, second)
        and first.inflate(-2, -first.height * 0.45).colliderect(second.inflate(-2, -second.height * 0.45))
    ]


def texts(lines):
    """The gathered texts, which are then forgotten."""
    found = [text for text, _, _ in lines]
    lines.clear()
    return found


def scripted(*moves):
    """An agent that plays these actions at these decision points, and then blocks."""

    class Scripted:
        def act(self, turn):
            return f"ACTION: {moves[turn.index] if turn.index < len(moves) else 'block'}"

    return Scripted


class User:
    def __init__(self):
        self.window = Window((1280, 720))
        self.seats = Seats()
        self._branch = brancher(self.window, self.seats.take_over)

    def watch(self, path, wait=True):
        self.window.push(Replay(self.window, Feed(FileSource(Path(path)), wait), self._branch))
        return self.screen

    def browse(self, folder):
        self.window.push(browse(self.window, Path(folder), self._branch))
        return self.screen

    def sit(self, seat):
        self.seats.all.append(seat)
        self.window.push(Duel(self.window, seat, self._branch))
        return self.screen

    @property
    def screen(self):
        return self.window.screens[-1]

    @property
    def frame(self):
        return self.screen.playback.frame

    def sees(self):
        return pixels(self.window.surface())

    def send(self, kind, **fields):
        pygame.event.post(pygame.Event(kind, fields))
        self.window.beat(0)

    def hold(self, name, mod=0):
        scancode = getattr(pygame, f"KSCAN_{name}", 0)
        text = name if len(name) == 1 else ""
        self.send(pygame.KEYDOWN, key=pygame.key.key_code(name), unicode=text, mod=mod, scancode=scancode)

    def press(self, *names, mod=0):
        for name in names:
            self.hold(name, mod)
            self.send(pygame.KEYUP, key=pygame.key.key_code(name))

    def drag(self, *points):
        self.send(pygame.MOUSEBUTTONDOWN, pos=points[0], button=pygame.BUTTON_LEFT)
        for point in points[1:]:
            self.send(pygame.MOUSEMOTION, pos=point)
        self.send(pygame.MOUSEBUTTONUP, pos=points[-1], button=pygame.BUTTON_LEFT)

    click = drag

    def until(self, done):
        deadline = time.monotonic() + 90
        while not done():
            assert time.monotonic() < deadline
            self.window.beat(6)
            time.sleep(0.002)

    def leave(self):
        self.window.close()
        for seat in self.seats.all:
            assert seat.wait(60)
