"""Finds the tool results in a request to the model, and puts markers in their place.

A request is in the provider's format: chat completions, Responses, Anthropic's Messages or Bedrock's Converse.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .child import Json

# The keys and indexes that lead from a request to a value in it.
Path = tuple[str | int, ...]


@dataclass
class Result:
    id: str
    tool: str
    arguments: Any
    # How many replies of the model precede it.
    reply: int
    text: str
    path: Path


class History:
    def __init__(self, request: Json) -> None:
        self._request = request
        self._replies = 0
        self._calls: dict[str, tuple[str, Any]] = {}
        self.results: list[Result] = []
        self.follows_user = False
        key = "messages" if isinstance(request.get("messages"), list) else "input"
        was_model = False
        for index, message in _objects(request.get(key)):
            is_model = message.get("role") == "assistant" or message.get("type") in ("function_call", "reasoning")
            self._replies += is_model and not was_model
            was_model = is_model
            if is_model:
                self._note_calls(message)
            else:
                self._note_results(message, (key, index))

    def outline(self) -> list[Json]:
        return [
            {"id": result.id, "tool": result.tool, "chars": len(result.text), "age": self._replies - result.reply}
            for result in self.results
        ]

    def in_full(self, markers: list[str | None], kept_tool: str | None) -> list[Json]:
        """A result that is sent without its text stays as it is."""
        return [
            {**outline, "arguments": _parsed(result.arguments)}
            | ({} if marker or result.tool == kept_tool else {"text": result.text})
            for outline, result, marker in zip(self.outline(), self.results, markers, strict=True)
        ]

    def with_markers(self, markers: list[str | None]) -> Json:
        """A copy, since the request may share its messages with the history that Hermes saves."""
        changes: dict[Any, Any] = {}
        for result, marker in zip(self.results, markers, strict=True):
            if isinstance(marker, str):
                level = changes
                for step in result.path[:-1]:
                    level = level.setdefault(step, {})
                level[result.path[-1]] = marker
        return dict(_changed(self._request, changes))

    def _note_calls(self, message: Json) -> None:
        if message.get("type") == "function_call":
            self._note_call(message.get("call_id"), message.get("name"), message.get("arguments"))
        for _, call in _objects(message.get("tool_calls")):
            function = call.get("function") or {}
            self._note_call(call.get("id"), function.get("name"), function.get("arguments"))
        for _, block in _objects(message.get("content")):
            if use := block if block.get("type") == "tool_use" else block.get("toolUse"):
                self._note_call(use.get("id") or use.get("toolUseId"), use.get("name"), use.get("input"))

    def _note_call(self, call: Any, name: Any, arguments: Any) -> None:
        # Hermes renames its tools like this for an Anthropic subscription.
        tool = str(name).removeprefix("mcp__")
        if tool == "tool_call" and isinstance(inner := _parsed(arguments), dict):
            tool, arguments = str(inner.get("name")), inner.get("arguments")
        self._calls[str(call)] = tool, arguments

    def _note_results(self, message: Json, path: Path) -> None:
        self.follows_user = message.get("role") == "user"
        if message.get("role") == "tool":
            self._note_result(message.get("tool_call_id"), message.get("content"), (*path, "content"))
        elif message.get("type") == "function_call_output":
            self._note_result(message.get("call_id"), message.get("output"), (*path, "output"))
        for index, block in _objects(message.get("content")):
            place = (*path, "content", index)
            if block.get("type") == "tool_result":
                self._note_result(block.get("tool_use_id"), block.get("content"), (*place, "content"))
            elif result := block.get("toolResult"):
                self._note_result(result.get("toolUseId"), result.get("content"), (*place, "toolResult", "content"))
            elif "text" in block:
                self.follows_user = message.get("role") == "user"

    def _note_result(self, call: Any, content: Any, path: Path) -> None:
        """A result with an image or several parts is left alone. A cache mark stands beside the text, and so stays."""
        self.follows_user = False
        if isinstance(content, list) and len(content) == 1 and isinstance(content[0], dict):
            content, path = content[0].get("text"), (*path, 0, "text")
        if isinstance(content, str) and (known := self._calls.get(str(call))):
            self.results.append(Result(str(call), *known, self._replies, content, path))


def _objects(items: Any) -> Iterator[tuple[int, Json]]:
    if isinstance(items, list):
        yield from ((index, item) for index, item in enumerate(items) if isinstance(item, dict))


def _parsed(arguments: Any) -> Any:
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return None


def _changed(value: Any, changes: Any) -> Any:
    if isinstance(changes, str):
        return changes
    copy = value.copy()
    for step, inner in changes.items():
        copy[step] = _changed(value[step], inner)
    return copy
