"""Hearing of Ctrl-C and of a closing console on Windows, where an event loop cannot handle signals."""

import ctypes
import threading
from collections.abc import Callable

CLOSE = 2
"""Windows' number for a closing console.

Ctrl-C and Ctrl-Break are lower; logging off and shutting down, higher.
"""


class ConsoleHandler:
    """Passes console events to `on_event`, and keeps a closing console's process alive until `remove` is
    called.

    `on_event` is called on a thread that Windows starts. Its argument is True for a key press, and False if
    the console is closing. Windows allows a closing console about five seconds, whatever a handler does.
    """

    def __init__(self, on_event: Callable[[bool], object]) -> None:
        self._on_event, self._removed = on_event, threading.Event()
        self._callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint)(self._handle)
        self._set_handler = vars(ctypes)["windll"].kernel32.SetConsoleCtrlHandler
        self._set_handler(self._callback, True)

    def _handle(self, event: int) -> bool:
        self._on_event(event < CLOSE)
        if event >= CLOSE:
            self._removed.wait()  # Windows ends the process as soon as this returns.
        return True

    def remove(self) -> None:
        self._removed.set()
        self._set_handler(self._callback, False)
