"""A model on loopback that asks for scripted shell commands and keeps the results it is sent."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
# A command, or a function from the results so far to a command.
Step = str | Callable[[list[str]], str]


@dataclass
class Script:
    steps: Sequence[Step]
    results: list[str] = field(default_factory=list)

    def next_command(self, results: list[str]) -> str | None:
        """Progress is read from the conversation, so a retried request gets the same step."""
        self.results.extend(results[len(self.results) :])
        if len(results) >= len(self.steps):
            return None
        step = self.steps[len(results)]
        return step if isinstance(step, str) else step(self.results)


def _text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _messages_api(script: Script, request: Json) -> list[Json]:
    blocks = [block for turn in request["messages"] if isinstance(turn["content"], list) for block in turn["content"]]
    results = [_text(block["content"]) for block in blocks if block["type"] == "tool_result"]
    command = script.next_command(results) if request.get("tools") else None
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": "done"}
    if command:
        block = {"type": "tool_use", "id": f"toolu_{len(results)}", "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(results)}", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if command else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses_api(script: Script, request: Json) -> list[Json]:
    results = [_text(item["output"]) for item in request["input"] if item.get("type") == "function_call_output"]
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if command := script.next_command(results):
        arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000, "login": False})
        call_id = f"call_{len(results)}"
        item = {"type": "function_call", "call_id": call_id, "name": "exec_command", "arguments": arguments}
    response = {"id": f"resp_{len(results)}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _gemini_api(script: Script, request: Json) -> list[Json]:
    parts = [part for turn in request["contents"] for part in turn["parts"]]
    responses = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
    results = [str(response.get("output", response.get("error"))) for response in responses]
    command = script.next_command(results) if request.get("tools") else None
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    content = {"role": "model", "parts": [call if command else {"text": "done"}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


APIS = {"/messages": _messages_api, "/responses": _responses_api, ":streamGenerateContent": _gemini_api}


@contextmanager
def serve(script: Script) -> Iterator[str]:
    """Yields the model's address. As a proxy it refuses everything, so it also keeps a host offline."""

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, format: str, *args: object) -> None:
            pass

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = self.path.partition("?")[0]
            api = next((api for suffix, api in APIS.items() if path.endswith(suffix)), None)
            if api is None or not path.startswith("/"):
                self.send_error(404)
                return
            stream = "".join(
                (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
                for event in api(script, json.loads(body))
            ).encode()
            with suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.send_header("Content-Length", str(len(stream)))
                self.end_headers()
                self.wfile.write(stream)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
