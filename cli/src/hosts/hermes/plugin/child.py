"""One long-lived `squelch hook hermes --serve`, shared by any number of threads."""

from __future__ import annotations

import contextlib
import itertools
import json
import logging
import os
import queue
import shutil
import subprocess
import sysconfig
import threading
import time
from pathlib import Path
from typing import Any

from . import host

logger = logging.getLogger("squelch")

PROTOCOL = 1
FORWARDED_PREFIXES = ("SQUELCH_", "NOISEGATE", "RTK_HERMES_", "DEGENERACY_GUARD_")
# Hermes' environment holds the user's API keys. The child gets only what finds folders and programs, what
# configures it or a delegated rtk, and what a memory server's connection needs. Credentials come with an event.
INHERITED_PREFIXES = (*FORWARDED_PREFIXES, "XDG_", "LC_", "RTK_")
INHERITED_NAMES = {
    *("HOME", "HERMES_HOME", "PATH", "LD_LIBRARY_PATH", "TMPDIR", "LANG", "TZ", "DO_NOT_TRACK"),
    *("AGENTMEMORY_REQUIRE_HTTPS", "SSL_CERT_FILE", "ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"),
    *("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP", "PATHEXT", "COMSPEC"),
}
# The binary refuses a longer line, and could not say which call it had refused.
MAX_EVENT_BYTES = 64 << 20
# Bounds the memory that a child which has stopped reading can cost.
MAX_QUEUED_EVENTS = 4096
# A binary that keeps failing is tried ever more rarely, so that tool calls stop waiting for it.
MAX_PAUSE_SECONDS = 60
# How long a child may take to finish its work once its stdin is closed.
CLOSE_SECONDS = 1.0

Json = dict[str, Any]


def find_binary() -> str | None:
    chosen = os.environ.get("SQUELCH_BIN")
    if chosen:
        return os.path.expanduser(chosen)
    name = "squelch.exe" if os.name == "nt" else "squelch"
    here = Path(__file__).absolute().parent
    folders = []
    if here.name == "squelch_hermes":
        folders.append(Path(sysconfig.get_path("scripts")))
    homes = [Path(host.home())] + ([here.parent.parent] if here.parent.name == "plugins" else [])
    folders += [home / "plugin-data" / "squelch" / "bin" for home in homes]
    for path in (folder / name for folder in folders):
        if path.is_file() and os.access(path, os.X_OK):
            return str(path)
    return shutil.which(name)


def _environment() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.copy().items()
        if name.upper() in INHERITED_NAMES or name.startswith(INHERITED_PREFIXES)
    }


class _Process:
    """Threads of its own do all reading and writing, so a stuck child can hold no caller past a deadline."""

    def __init__(self, binary: str) -> None:
        self.parent = os.getpid()
        self.ended = False
        self._waiting: dict[int, queue.SimpleQueue[Json | None]] = {}
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._process = subprocess.Popen(
            [binary, "hook", "hermes", "--serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(),
            start_new_session=True,  # Ctrl-C is meant for the agent's command
        )
        for work in (self._read, self._write):
            threading.Thread(target=work, name="squelch-pipe", daemon=True).start()

    def send(self, line: bytes) -> None:
        if self._outbox.qsize() < MAX_QUEUED_EVENTS:
            self._outbox.put(line)

    def exchange(self, number: int, line: bytes, seconds: float) -> Json | None:
        inbox = self._waiting[number] = queue.SimpleQueue()
        try:
            self.send(line)
            return None if self.ended else inbox.get(timeout=max(seconds, 0))
        except queue.Empty:
            return None
        finally:
            del self._waiting[number]

    def stop(self, grace: float = 0) -> None:
        self._outbox.put(None)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        self._process.kill()
        self.ended = True
        for inbox in self._waiting.copy().values():
            inbox.put(None)

    def _write(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while (line := self._outbox.get()) is not None:
                pipe.write(line)
                pipe.flush()

    def _read(self) -> None:
        assert self._process.stdout
        # Anything but a reply of our protocol ends the child.
        with contextlib.suppress(Exception), self._process.stdout as pipe:
            for line in pipe:
                reply = json.loads(line)
                if reply["protocol"] != PROTOCOL:
                    break
                if inbox := self._waiting.get(reply["id"]):
                    inbox.put(reply)
        self.stop()
        self._process.wait()


class Child:
    """Starts the binary on first use, and again after it has died or hung. No method raises."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._process: _Process | None = None
        self._failures = 0
        self._paused_until = 0.0

    def call(self, event: str, arguments: Json, deadline: float, facts: Json | None = None) -> Json | None:
        """The whole reply, with `result` or `error`; None if none came within `deadline` seconds."""
        try:
            number = next(self._numbers)
            line = _encode({"id": number, "event": event, "arguments": arguments, **(facts or {})})
            process = self._running()
            if process is None:
                return None
            reply = process.exchange(number, line, deadline)
            if reply is None:
                self._give_up(process, event)
            else:
                self._failures = 0
            return reply
        except Exception as error:
            logger.warning("Squelch skipped %s: %s", event, type(error).__name__)
            return None

    def notify(self, event: str, arguments: Json) -> None:
        """Sends an event without waiting. The binary handles it before any that is sent later."""
        with contextlib.suppress(Exception):
            line = _encode({"event": event, "arguments": arguments})
            if process := self._running():
                process.send(line)

    def close(self) -> None:
        """Ends the child. A later call starts another."""
        with self._lock:
            process, self._process = self._process, None
        if process and process.parent == os.getpid():
            with contextlib.suppress(Exception):
                process.stop(CLOSE_SECONDS)

    def _running(self) -> _Process | None:
        with self._lock:
            if self._process and self._process.parent != os.getpid():  # a fork has the pipes but not their threads
                self._process = None
            if self._process and self._process.ended:
                self._failed("the binary ended")
            if self._process is None and time.monotonic() >= self._paused_until:
                try:
                    if binary := find_binary():
                        self._process = _Process(binary)
                    else:
                        self._failed("no squelch binary was found; run `squelch install hermes`")
                except OSError as error:
                    self._failed(str(error))
            return self._process

    def _give_up(self, process: _Process, event: str) -> None:
        with self._lock:
            if self._process is process:
                self._failed(f"the binary did not answer {event}")
        process.stop()

    def _failed(self, cause: str) -> None:
        logger.warning("Squelch is passing results through: %s", cause)
        self._process = None
        self._paused_until = time.monotonic() + min(4**self._failures - 1, MAX_PAUSE_SECONDS)
        self._failures += 1


def _encode(event: Json) -> bytes:
    variables = {name: os.environ.get(name, "") for name in os.environ if name.startswith(FORWARDED_PREFIXES)}
    event = {"protocol": PROTOCOL, "home": host.home(), "env": variables, **event}
    text = json.dumps(event, ensure_ascii=False, allow_nan=False, default=str)
    # A result with a lone surrogate cannot come back exact, so it is not sent. The guard can do without one.
    line = text.encode("utf-8", "strict" if event["event"] == "transform_tool_result" else "replace") + b"\n"
    if len(line) > MAX_EVENT_BYTES:
        raise OverflowError
    return line
