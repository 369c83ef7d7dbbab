"""Starts the real AgentMemory worker on the stand-in engine. Install it first: `npm install` in `agentmemory/`."""

from __future__ import annotations

import contextlib
import json
import shutil
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("agentmemory")
PROGRAM = FOLDER / "node_modules/@agentmemory/agentmemory/dist/index.mjs"
SECRET = "worker" + "-bearer-for-tests"
# Lowered from 500, so that a test can fill a session.
SESSION_CAP = 12
START_SECONDS = 120


@dataclass
class Worker:
    url: str

    @property
    def variables(self) -> dict[str, str]:
        return {"AGENTMEMORY_URL": self.url, "AGENTMEMORY_SECRET": SECRET}

    def configure(self, home: Path) -> None:
        """Puts the URL and the credential where Hermes keeps a profile's secrets."""
        (home / ".env").write_text("".join(f"{name}={value}\n" for name, value in self.variables.items()))

    def ask(self, route: str, body: Any = None) -> Any:
        """Talks to the worker as another client would."""
        headers = {"Authorization": f"Bearer {SECRET}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/agentmemory/{route}", data, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            return json.load(reply)


@contextlib.contextmanager
def _process(argv: list[Any], **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def running(scratch: Path) -> Iterator[Worker]:
    node = shutil.which("node")
    assert node and PROGRAM.is_file(), f"install Node.js, and run `npm install` in {FOLDER}"
    log = scratch / "worker.log"
    with _process([node, FOLDER / "standin.mjs"], env={}, stdout=subprocess.PIPE) as engine, log.open("w") as output:
        assert engine.stdout
        address = f"127.0.0.1:{int(engine.stdout.readline())}"
        env = {
            "HOME": str(scratch),
            "OTEL_ENABLED": "false",
            "AGENTMEMORY_SECRET": SECRET,
            "III_ENGINE_URL": f"ws://{address}",
            # The worker always opens a viewer two ports above this one, and port 0 is any free port.
            "III_REST_PORT": "-2",
            "MAX_OBS_PER_SESSION": str(SESSION_CAP),
        }
        with _process([node, PROGRAM], env=env, cwd=scratch, stdout=output, stderr=output) as process:
            worker, deadline = Worker(f"http://{address}"), time.monotonic() + START_SECONDS
            while not _is_ready(worker):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield worker


def _is_ready(worker: Worker) -> bool:
    """The worker registers its MCP routes last, and opens its viewer once it has loaded its index."""
    try:
        return bool(worker.ask("mcp/tools")["tools"] and worker.ask("livez")["viewerPort"] is not None)
    except OSError:
        return False
