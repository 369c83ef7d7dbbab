"""Turns Hermes' callbacks into events, and replies into what Hermes expects back."""

from __future__ import annotations

import functools
import itertools
import json
import logging
import os
import sys
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from . import host
from .child import Child, Json
from .history import History
from .startup import Startup

logger = logging.getLogger("squelch")

# Holds until the binary has reported the setting `hermes.timeout_ms`.
DEFAULT_SECONDS = 10.0
# Hermes blocks the tool call when a hook takes 30 s.
MAX_SECONDS = 25.0
# Hermes gives `register` 10 s.
START_SECONDS = 5.0
NO_ANSWER = "The squelch binary did not answer, so results pass through unchanged. `squelch doctor` can say why."

P = ParamSpec("P")
T = TypeVar("T")


def never_raises(function: Callable[P, T]) -> Callable[P, T | None]:
    """Hermes blocks a tool call whose hook raises."""

    @functools.wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return function(*args, **kwargs)
        except Exception:
            logger.warning("Squelch skipped %s", function.__name__, exc_info=True)
            return None

    return guarded


def _with_recovered_lines_redacted(replacement: str, call: Json) -> str:
    """Hermes redacts nothing that a hook returns, and we may add lines that it never saw."""
    try:
        result, seen = json.loads(replacement), set(json.loads(call["result"])["output"].split("\n"))
        runs = itertools.groupby(result["output"].split("\n"), seen.__contains__)
    except (ValueError, LookupError, TypeError, AttributeError):  # not a terminal's usual result, so nothing was added
        return replacement
    texts = (("\n".join(lines), was_seen) for was_seen, lines in runs)
    command = (call.get("args") or {}).get("command")
    output = "\n".join(text if was_seen else host.redacted(text, command) for text, was_seen in texts)
    return replacement if output == result["output"] else json.dumps({**result, "output": output}, ensure_ascii=False)


class Hooks:
    NAMES = (
        "pre_tool_call",
        "transform_terminal_output",
        "transform_tool_result",
        "pre_api_request",
        "on_stream_delta",
        "transform_llm_output",
        "post_llm_call",
        "pre_llm_call",
    )

    def __init__(self, child: Child) -> None:
        self._child = child
        self._configured_seconds = DEFAULT_SECONDS
        self._startup = Startup()
        self._notice: str | None = None
        self.clears = False

    def start(self) -> list[Json]:
        """Returns the schemas of the model's tools."""
        answer = self._ask("register", {}, seconds=min(self._seconds(), START_SECONDS)).get("result") or {}
        self._child.close()  # many Hermes processes load plugins and never call a tool
        self._configured_seconds = answer.get("timeout_ms", DEFAULT_SECONDS * 1000) / 1000
        self.clears = bool(answer.get("clears"))
        return list(answer.get("tools", []))

    def callback(self, name: str) -> Callable[..., Any]:
        method = getattr(self, f"_{name}")

        @never_raises
        def squelch_hook(**kwargs: Any) -> Any:
            return method(kwargs)

        return host.marked(squelch_hook)

    def tool(self, name: str) -> Callable[..., str]:
        def handler(args: Any = None, **kwargs: Any) -> str:
            reply = self._ask("tool", {"name": name, "args": args, "session_id": kwargs.get("session_id")})
            text = reply.get("result")
            return (
                host.redacted(text) if isinstance(text, str) else json.dumps({"error": reply.get("error", NO_ANSWER)})
            )

        return handler

    def command(self, line: str = "") -> str:
        reply = self._ask("command", {"line": line}, seconds=MAX_SECONDS)
        return str(reply.get("result") or reply.get("error", NO_ANSWER))

    def _pre_tool_call(self, kwargs: Json) -> Any:
        end = time.monotonic() + self._seconds()
        facts = host.facts(kwargs) if kwargs.get("tool_name") == "terminal" else None
        if facts:
            facts["host"]["records"] = self._startup.is_possible()
        reply = self._ask("pre_tool_call", kwargs, facts)
        if path := reply.get("startup_file"):
            self._startup.offer(kwargs["args"]["command"], path)
        proposal = reply.get("proposal")
        if not proposal or proposal["original"] != kwargs["args"]["command"]:
            return reply.get("result")
        flags = {form: host.approval_flags(proposal[form]) for form in ("original", "rewritten")}
        ids = {key: kwargs.get(key) for key in ("session_id", "tool_call_id")}
        check = {**ids, "proposal": proposal, "flags": flags}
        seconds = max(end - time.monotonic(), 1)
        directive = self._ask("rewrite_check", check, facts, seconds).get("result")
        if directive and not host.takes_modify():
            kwargs["args"].update(directive["args"])
        return directive

    def _transform_terminal_output(self, kwargs: Json) -> str | None:
        # A background process's output comes with no backend.
        if not kwargs.get("env_type") or not self._startup.withdraw(kwargs["command"]):
            return None
        text = self._ask("transform_terminal_output", kwargs).get("result")
        return text if isinstance(text, str) and text else None

    def _transform_tool_result(self, kwargs: Json) -> str | None:
        if kwargs.get("tool_name") == "terminal" and isinstance(kwargs.get("args"), dict):
            self._startup.withdraw(str(kwargs["args"].get("command")))
        if not isinstance(kwargs.get("result"), str):
            return None
        reply = self._ask("transform_tool_result", kwargs, host.facts(kwargs))
        text = reply.get("result")
        text = text if isinstance(text, str) and text else None
        if text and kwargs.get("tool_name") == "terminal":
            text = _with_recovered_lines_redacted(text, kwargs)
        if ran := reply.get("ran"):
            result = json.loads(text or kwargs["result"])
            if evidence := host.record_verification(ran, result, kwargs["session_id"]):
                return json.dumps({**result, "verification_evidence": evidence}, ensure_ascii=False)
        return text

    def _pre_api_request(self, kwargs: Json) -> None:
        results = host.result_sizes(kwargs.get("request_messages") or [])
        self._child.notify("pre_api_request", {"session_id": kwargs.get("session_id"), "results": results})

    def _llm_request(self, kwargs: Json) -> Json | None:
        history = History(kwargs["request"])
        if not history.results:
            return None
        asked = {"session_id": kwargs.get("session_id"), "follows_user": history.follows_user}
        answer = self._ask("history", {**asked, "results": history.outline()}).get("result") or {}
        if due := answer.get("due"):
            # Hermes would answer the next read of a cleared file with "unchanged".
            results = history.in_full(answer["markers"], None if host.forget_reads() else "read_file")
            whole = {**asked, "due": due, "results": results}
            answer = self._ask("history", whole, host.facts(kwargs)).get("result") or answer
        markers = answer.get("markers", [])
        return {"request": history.with_markers(markers)} if any(markers) else None

    def _on_stream_delta(self, kwargs: Json) -> None:
        self._child.notify("on_stream_delta", kwargs)

    def _transform_llm_output(self, kwargs: Json) -> Any:
        return self._ask("transform_llm_output", kwargs).get("result")

    def _post_llm_call(self, kwargs: Json) -> Any:
        kwargs.pop("conversation_history", None)
        return self._ask("post_llm_call", kwargs).get("result")

    def _pre_llm_call(self, kwargs: Json) -> Any:
        kwargs["message_count"] = len(kwargs.pop("conversation_history", None) or ())
        return self._ask("pre_llm_call", kwargs).get("result")

    def _seconds(self) -> float:
        variable = os.environ.get("SQUELCH_HERMES_TIMEOUT_MS", "")
        seconds = int(variable) / 1000 if variable.isdecimal() else 0
        return min(seconds or self._configured_seconds, MAX_SECONDS)

    def _ask(self, event: str, arguments: Json, facts: Json | None = None, seconds: float | None = None) -> Json:
        reply = self._child.call(event, arguments, seconds or self._seconds(), facts) or {}
        if "error" in reply and event not in ("tool", "command"):
            logger.warning("Squelch skipped %s: %s", event, reply["error"])
        if log := reply.get("log"):
            logger.log(logging.WARNING if log.get("level") == "warning" else logging.INFO, "%s", log.get("message"))
        if "result" in reply:
            self._tell(reply.get("notice"))
        return reply

    def _tell(self, notice: str | None) -> None:
        """Hermes gives a plugin no way to speak to the person, and keeps its log off the screen."""
        if notice and notice != self._notice:
            logger.warning("Squelch: %s", notice)
            print(f"Squelch: {notice}", file=sys.stderr)
        self._notice = notice
