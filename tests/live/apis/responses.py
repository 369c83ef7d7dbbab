"""OpenAI's Responses API."""

from __future__ import annotations

import json

from scripted_model import Call, Json, Result, text_of

PATH_SUFFIX = "/responses"


def user_text(request: Json) -> str:
    said = [text_of(item["content"]) for item in request["input"] if item.get("role") == "user"]
    # A subagent's task comes as a message from its parent.
    tasks = [part for item in request["input"] if item.get("type") == "agent_message" for part in item["content"]]
    return "\n".join([*said, *(part.get("encrypted_content", "") for part in tasks)])


def results(request: Json) -> dict[str, Result]:
    outputs = (item for item in request["input"] if item.get("type", "").endswith("_call_output"))
    return {item["call_id"]: Result(text_of(item["output"])) for item in outputs}


def events(request: Json, call_id: str, call: Call | None) -> list[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call and isinstance(call.arguments, str):
        item = {"type": "custom_tool_call", "call_id": call_id, "name": call.tool, "input": call.arguments}
    elif call:
        namespace, _, name = call.tool.rpartition(".")
        item = {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(call.arguments)}
        item |= {"namespace": namespace} if namespace else {}
    response = {"id": f"resp_{call_id}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]
