"""A model on loopback that makes scripted tool calls and keeps what it is sent."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Protocol

Json = dict[str, Any]

# A request belongs to the conversation whose user said one of these.
PROMPT = "Play the main script."
SUBAGENT_PROMPT = "Play the subagent's script."


@dataclass(frozen=True)
class Call:
    tool: str
    # A string is the free-form input of a custom tool.
    arguments: Json | str


@dataclass(frozen=True)
class Result:
    """What the host sent to the model for one call."""

    text: str
    is_error: bool = False


# A string is a command for the host's shell tool. A function makes a step from the results so far.
Step = str | Call | Callable[[list[Result]], str | Call]


class Api(Protocol):
    """A provider's wire format. Each module in `apis` is one."""

    PATH_SUFFIX: str

    def user_text(self, request: Json) -> str:
        """What the user said, or nothing for a request that offers no tools, such as one for a title."""

    def results(self, request: Json) -> dict[str, Result]:
        """By call id."""

    def events(self, request: Json, call_id: str, call: Call | None) -> list[Json]:
        """A streamed reply that makes the call, or else ends the turn."""


@dataclass
class Script:
    name: str
    steps: Sequence[Step]
    shell: Callable[[str], Call]
    results: list[Result] = field(default_factory=list)

    @property
    def call_id(self) -> str:
        return f"call_{self.name}_{len(self.results)}"

    def next_call(self, sent: dict[str, Result]) -> Call | None:
        """A step is repeated until its result arrives, so a retried request gets the same one."""
        # OpenClaw sends an id back without its underscores.
        if result := sent.get(self.call_id) or sent.get(self.call_id.replace("_", "")):
            self.results.append(result)
        if len(self.results) == len(self.steps):
            return None
        step = self.steps[len(self.results)]
        step = step(self.results) if callable(step) else step
        return self.shell(step) if isinstance(step, str) else step


@dataclass
class Model:
    api: Api
    # By prompt.
    scripts: dict[str, Script]
    requests: list[Json] = field(default_factory=list)
    # Raised by a step, for the test to raise again.
    error: Exception | None = None

    def reply(self, request: Json) -> list[Json]:
        self.requests.append(request)
        said = self.api.user_text(request)
        script = next((script for prompt, script in self.scripts.items() if prompt in said), None)
        if script:
            try:
                call = script.next_call(self.api.results(request))
                return self.api.events(request, script.call_id, call)
            except Exception as error:
                self.error = error
        return self.api.events(request, "none", None)


@contextmanager
def serve(model: Model) -> Iterator[str]:
    """Yields the model's address. As a proxy it refuses everything, so it also keeps a host offline."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, format: str, *args: object) -> None:
            pass

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = self.path.partition("?")[0]
            if not (path.startswith("/") and path.endswith(model.api.PATH_SUFFIX)):
                self.send_error(404)
                return
            stream = "".join(
                (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
                for event in model.reply(json.loads(body))
            ).encode()
            with suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.send_header("Content-Length", str(len(stream)))
                self.end_headers()
                self.wfile.write(stream)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)
