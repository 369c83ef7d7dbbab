"""OpenAI's Responses API."""

from __future__ import annotations

import json

from scripted_model import Call, Json, Result, text_of

PATH_SUFFIX = "/responses"


def user_text(request: Json) -> str:
    return "\n".join(text_of(item["content"]) for item in request["input"] if item.get("role") == "user")


def results(request: Json) -> dict[str, Result]:
    outputs = (item for item in request["input"] if item.get("type", "").endswith("_call_output"))
    return {item["call_id"]: Result(text_of(item["output"])) for item in outputs}


def events(request: Json, call_id: str, call: Call | None) -> list[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call and isinstance(call.arguments, str):
        item = {"type": "custom_tool_call", "call_id": call_id, "name": call.tool, "input": call.arguments}
    elif call:
        item = {"type": "function_call", "call_id": call_id, "name": call.tool, "arguments": json.dumps(call.arguments)}
    response = {"id": f"resp_{call_id}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]
