"""Sets `BASH_ENV` while a command is to be recorded, so that its shell finds the recorder by itself."""

from __future__ import annotations

import os
import threading

from . import host

VARIABLE = "BASH_ENV"


class Startup:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._commands: set[str] = set()
        self._path: str | None = None

    def is_possible(self) -> bool:
        """A start-up file of the user's own is never displaced."""
        with self._lock:
            is_free = os.environ.get(VARIABLE) in (None, self._path)
        return is_free and os.name == "posix" and host.runs_tools_here()

    def offer(self, command: str, path: str) -> None:
        with self._lock:
            self._commands.add(command)
            os.environ[VARIABLE] = self._path = path

    def withdraw(self, command: str) -> bool:
        """Whether the file was offered for this command."""
        with self._lock:
            was_offered = command in self._commands
            self._commands.discard(command)
            if was_offered and not self._commands:
                os.environ.pop(VARIABLE, None)
            return was_offered
