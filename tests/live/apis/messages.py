"""Anthropic's Messages API."""

from __future__ import annotations

import json

from scripted_model import Call, Json, Result, text_of

PATH_SUFFIX = "/messages"


def user_text(request: Json) -> str:
    turns = request["messages"] if request.get("tools") else []
    return "\n".join(text_of(turn["content"]) for turn in turns if turn["role"] == "user")


def results(request: Json) -> dict[str, Result]:
    blocks = [block for turn in request["messages"] if isinstance(turn["content"], list) for block in turn["content"]]
    return {
        block["tool_use_id"]: Result(text_of(block["content"]), bool(block.get("is_error")))
        for block in blocks
        if block["type"] == "tool_result"
    }


def events(request: Json, call_id: str, call: Call | None) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": "done"}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
