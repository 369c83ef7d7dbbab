"""Run by Hermes' own Python: has Hermes build a long request in each API mode, and passes it through its middleware.

Prints, for each mode, the request as it was built, as it went out after a pause, and as it went out next.
"""

from __future__ import annotations

import json
import os
from typing import Any

from agent.prompt_caching import apply_anthropic_cache_control
from agent.transports import get_transport
from hermes_cli.middleware import apply_llm_request_middleware
from hermes_cli.plugins import discover_plugins

MODES = ["chat_completions", "codex_responses", "anthropic_messages", "bedrock_converse"]


def conversation(calls: int) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "system", "content": "Help."}, {"role": "user", "content": "Look."}]
    for number in range(calls):
        function = {"name": "terminal", "arguments": json.dumps({"command": f"cat part_{number}.txt"})}
        output = "".join(f"row {row} of part {number}\n" for row in range(500))
        call = {"id": f"call_{number}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": f"Reading {number}.", "tool_calls": [call]})
        result = json.dumps({"output": output, "exit_code": 0})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return messages


def build(mode: str, calls: int) -> dict[str, Any]:
    messages = conversation(calls)
    if mode in ("chat_completions", "anthropic_messages"):
        messages = apply_anthropic_cache_control(messages, native_anthropic=mode == "anthropic_messages")
    return dict(get_transport(mode).build_kwargs(model="claude-sonnet-4-5", messages=messages, tools=None))


def send(mode: str, request: dict[str, Any], idle_seconds: int) -> Any:
    os.environ["SQUELCH_HISTORY_IDLE_SECONDS"] = str(idle_seconds)
    return apply_llm_request_middleware(request, session_id=mode, api_mode=mode).payload


def main() -> None:
    discover_plugins()
    seen = {}
    for mode in MODES:
        built = build(mode, 13)
        first = send(mode, built, 3000)
        seen[mode] = [built, first, send(mode, built, 0), send(mode, build(mode, 20), 3000)]
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
