"""Google's Gemini API."""

from __future__ import annotations

from scripted_model import Call, Json, Result, text_of

PATH_SUFFIX = ":streamGenerateContent"


def user_text(request: Json) -> str:
    turns = request["contents"] if request.get("tools") else []
    return "\n".join(text_of(turn["parts"]) for turn in turns if turn["role"] == "user")


def results(request: Json) -> dict[str, Result]:
    parts = [part for turn in request["contents"] for part in turn["parts"]]
    responses = [part["functionResponse"] for part in parts if "functionResponse" in part]
    # Gemini CLI may put the tool's name before an id.
    return {response["id"].rpartition("__")[2]: _result(response["response"]) for response in responses}


def _result(response: Json) -> Result:
    return Result(str(response.get("error", response.get("output"))), "error" in response)


def events(request: Json, call_id: str, call: Call | None) -> list[Json]:
    part = {"functionCall": {"id": call_id, "name": call.tool, "args": call.arguments}} if call else {"text": "done"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]
