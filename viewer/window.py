"""The window, and the stack of screens in it."""

import ctypes
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

import pygame

from tokenbrawl.sim.errors import InputError
from tokenbrawl.viewer.film import FPS
from tokenbrawl.viewer.layout import SMALLEST
from tokenbrawl.viewer.paint import coin

_CATCH_UP = 4
"""On a slow machine, so many beats at most pass for one picture."""


class NoDisplay(InputError):
    def __init__(self) -> None:
        super().__init__(
            "There is no display to open a window on. "
            "`tokenbrawl export LOG OUT.mp4` (or .gif or .png) draws a match without one."
        )


class Screen(Protocol):
    title: str

    def handle(self, event: pygame.Event) -> None: ...

    def beat(self) -> bool:
        """A sixtieth of a second passes. Returns whether the picture changed."""

    def draw(self, surface: pygame.Surface) -> None: ...

    def close(self) -> None: ...


def has_display() -> bool:
    """Only video is started, so no sound device is needed."""
    if sys.platform == "linux" and not os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"}:
        return False
    try:
        pygame.display.init()
    except pygame.error:
        return False
    return pygame.display.get_driver() not in ("dummy", "offscreen", "evdev")


@contextmanager
def before_display_dies(last_words: Callable[[], None]) -> Iterator[None]:
    """When its connection is cut, as by a force quit, Xlib ends the process without unwinding Python."""
    if not pygame.display.get_init() or pygame.display.get_driver() != "x11":
        yield
        return
    install = ctypes.CDLL("libX11.so.6").XSetIOErrorHandler
    install.argtypes, install.restype = [ctypes.c_void_p], ctypes.c_void_p

    def handle(_: int) -> int:
        last_words()
        return 0

    handler = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(handle)
    previous = install(handler)
    try:
        yield
    finally:
        install(previous)


def require_display() -> None:
    if not has_display():
        raise NoDisplay


class Window:
    def __init__(self, size: tuple[int, int] | None = None) -> None:
        pygame.display.init()
        try:
            self.frame = pygame.Window("Tokenbrawl", size or _first_size(), resizable=True)
        except pygame.error as error:
            raise InputError(f"Cannot open a window: {error}.") from None
        self.frame.minimum_size = SMALLEST
        icon = pygame.Surface((64, 64), pygame.SRCALPHA)
        coin(icon, 32 + 32j, 27)
        self.frame.set_icon(icon)
        pygame.key.set_repeat(320, 45)
        self.screens: list[Screen] = []
        self.full = False
        self._held: set[int] = set()
        self._dirty = True

    def push(self, screen: Screen) -> None:
        self.screens.append(screen)
        self._dirty = True
        screen.draw(self.surface())  # It needs its layout before its first event.

    def pop(self) -> None:
        self.screens.pop().close()

    def quit(self) -> None:
        while self.screens:
            self.pop()

    def toggle_full_screen(self) -> None:
        self.full = not self.full
        if self.full:
            self.frame.set_fullscreen(desktop=True)
        else:
            self.frame.set_windowed()

    def surface(self) -> pygame.Surface:
        """A tiling window manager may ignore the least size. The picture is then cropped."""
        surface = self.frame.get_surface()
        size = (max(surface.width, SMALLEST[0]), max(surface.height, SMALLEST[1]))
        return (
            surface
            if surface.size == size and surface.get_bitsize() == 32
            else pygame.Surface(size, depth=32)
        )

    def beat(self, beats: int = 1) -> None:
        """Handle the events that are waiting, let time pass, and draw if anything changed."""
        for event in pygame.event.get():
            self._dirty = True
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                self.quit()
            elif event.type == pygame.KEYUP:
                self._held.discard(event.key)
            elif self.screens:
                if event.type == pygame.KEYDOWN:
                    event.repeated = event.key in self._held
                    self._held.add(event.key)
                self.screens[-1].handle(event)
        if not self.screens:
            return
        screen = self.screens[-1]
        for _ in range(beats):
            self._dirty |= screen.beat()
        if self._dirty:
            self._dirty, surface = False, self.surface()
            if self.frame.title != (title := f"{_printable(screen.title)} - Tokenbrawl"):
                self.frame.title = title
            screen.draw(surface)
            if surface is not self.frame.get_surface():
                self.frame.get_surface().blit(surface)
            self.frame.flip()

    def run(self) -> None:
        clock, owed = pygame.time.Clock(), 1.0
        while self.screens:
            beats = min(round(owed), _CATCH_UP)
            owed = min(owed - beats, 1)
            self.beat(beats)
            owed += clock.tick(FPS) * FPS / 1000

    def close(self) -> None:
        self.quit()
        self.frame.destroy()
        pygame.display.quit()


def show(first: Callable[[Window], Screen]) -> None:
    """Open a window on a screen, and return once it is closed."""
    window = Window()
    try:
        window.push(first(window))
        window.run()
    finally:
        window.close()


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text[:120])


def _first_size() -> tuple[int, int]:
    width, height = pygame.display.get_desktop_sizes()[0]
    scale = max(1, min(width / 1920, height / 1080))
    wanted = (min(1280 * scale, width * 0.96), min(720 * scale, height * 0.9))
    return max(SMALLEST[0], round(wanted[0])), max(SMALLEST[1], round(wanted[1]))
