"""The memory provider. It tells the binary what Hermes knows about each call; the binary decides what to do."""

from __future__ import annotations

import contextvars
import importlib
import json
import logging
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

logger = logging.getLogger("squelch")

Json = dict[str, Any]

VARIABLES = ("AGENTMEMORY_URL", "AGENTMEMORY_SECRET", "AGENTMEMORY_PROJECT_NAME", "AGENTMEMORY_AGENT_ID")
# Hermes stops waiting for a prefetch after 8 seconds.
READ_SECONDS = 7.5
# A write may take several requests of up to 5 seconds each.
WRITE_SECONDS = 30.0
SHUTDOWN_SECONDS = 5.0
# Turns that wait for Hermes' background worker. An interrupted turn is never collected, hence the bound.
MAX_PENDING_TURNS = 32
# More than the binary reads, so that a whole transcript need not cross the pipe.
FORWARDED_MESSAGES = 10
NO_ANSWER = "the squelch binary did not answer; run `squelch doctor`"


def register(ctx: Any, make_child: Callable[[], Any]) -> None:
    base = importlib.import_module("agent.memory_provider").MemoryProvider
    ctx.register_memory_provider(type("SquelchMemory", (Provider, base), {})(make_child()))


class Authors:
    """Who wrote the turn that the calling code belongs to. In doubt the answer is nobody."""

    def __init__(self, first: str | None = None) -> None:
        self._first = first
        self._current: contextvars.ContextVar[str | None] = contextvars.ContextVar("squelch_author")
        self._latest: contextvars.Context | None = None
        self._pending: dict[str, contextvars.Context | None] = {}
        self._lock = threading.Lock()

    def begin_turn(self, message: str, author: str | None, *, context_is_carried: bool) -> None:
        self._first = None
        self._current.set(author)
        with self._lock:
            context = contextvars.copy_context()
            self._latest = None if context_is_carried else context
            earlier = self._pending.pop(message, context)
            # The same words from two authors cannot be told apart later.
            self._pending[message] = context if earlier is not None and earlier[self._current] == author else None
            if len(self._pending) > MAX_PENDING_TURNS:
                del self._pending[next(iter(self._pending))]

    def current(self) -> str | None:
        return self._current.get(self._first)

    def context_of_latest(self) -> contextvars.Context:
        return self._own_or(self._latest)

    def context_of(self, message: str) -> contextvars.Context:
        with self._lock:
            return self._own_or(self._pending.pop(message, None))

    def _own_or(self, recorded: contextvars.Context | None) -> contextvars.Context:
        """Hermes 0.19 runs background work without the turn's context, which holds its profile and secrets too."""
        own = contextvars.copy_context()
        return own if self._current in own or recorded is None else recorded.copy()


class Provider:
    name = "squelch"

    def __init__(self, child: Any) -> None:
        self._child = child
        # Not at exit, when Hermes has yet to call shutdown. The child then ends with its stdin.
        weakref.finalize(self, child.close).atexit = False
        self._authors = Authors()
        self._description: Json = {}
        self._start: Json | None = None
        self._pinned: str | None = None
        self._session = ""
        self._failure = ""
        self._tell_user: Callable[[str], None] | None = None
        self._told: set[str] = set()
        self._activity = threading.Condition()
        self._in_flight = 0
        self._stopped = False

    def is_available(self) -> bool:
        return self._call("status") is not None

    def unavailable_reason(self) -> str:
        return self._failure

    def get_status_config(self, _stored: Json) -> Json:
        return self._call("status") or {"problem": self._failure}

    def get_config_schema(self) -> list[Json]:
        return self._call("questions") or []

    def save_config(self, values: Json, hermes_home: str) -> None:
        answers = {"method": "save_answers", "backend": values.get("backend"), "url": values.get("url")}
        if failure := self._exchange(answers, WRITE_SECONDS, {"home": str(hermes_home)}).get("failure"):
            raise ValueError(failure)

    def get_tool_schemas(self) -> list[Json]:
        return list(self._describe().get("tools", []))

    def system_prompt_block(self) -> str:
        return str(self._describe().get("guidance", ""))

    def initialize(self, session_id: str, **kwargs: Any) -> None:
        if self._start is not None:  # the binary's open sessions belong to the earlier profile and server
            self.shutdown()
        self._start = {
            "hermes_home": str(kwargs.get("hermes_home") or _hermes("hermes_constants").get_hermes_home()),
            "platform": str(kwargs.get("platform") or "cli"),
            "agent_context": str(kwargs.get("agent_context") or "primary"),
            "workspace": _text(kwargs.get("cwd")) or _terminal_folder(),
            "process_cwd": _launch_folder(),
        }
        self._authors = Authors(_text(kwargs.get("user_id")))
        self._session, self._pinned, self._stopped = session_id or "", None, False
        self._tell_user, self._told = kwargs.get("warning_callback"), set()
        self._call("initialize")

    def on_turn_start(self, turn_number: int, message: str, **kwargs: Any) -> None:
        # A Hermes that names authors also carries a turn's context into its threads.
        is_named = "author_id" in kwargs
        author = _text(kwargs["author_id"] if is_named else _gateway_sender())
        self._authors.begin_turn(message, author, context_is_carried=is_named)

    def prefetch(self, query: str, **_: Any) -> str:
        return self._authors.context_of_latest().run(self._call, "prefetch", query=query) or ""

    def handle_tool_call(self, tool_name: str, args: Json, **_: Any) -> str:
        answer = self._call("tool", WRITE_SECONDS, name=tool_name, arguments=args)
        answer = answer or {"success": False, "errorCode": "unavailable", "error": self._failure}
        return json.dumps(answer, ensure_ascii=False)

    def sync_turn(
        self, user_content: str, assistant_content: str, *, session_id: str = "", turn_author: Any = None, **_: Any
    ) -> None:
        turn = {
            "session": session_id or self._session,
            "user": user_content or "",
            "assistant": assistant_content or "",
        }
        if isinstance(turn_author, dict) and (author := _text(turn_author.get("id"))):
            turn["author"] = author
        self._authors.context_of(user_content).run(self._call, "sync_turn", WRITE_SECONDS, **turn)

    def on_pre_compress(self, messages: list[Json], **_: Any) -> str:
        contents = [message.get("content") for message in messages[-FORWARDED_MESSAGES:]]
        return self._call("pre_compress", contents=contents) or ""

    def on_memory_write(self, action: str, target: str, content: str, metadata: Json | None = None) -> None:
        write = {"action": action, "target": target, "content": content or ""}
        self._call("memory_write", WRITE_SECONDS, previous_content=(metadata or {}).get("previous_content"), **write)

    def on_session_switch(self, new_session_id: str, **_: Any) -> None:
        self._session = new_session_id
        self._call("end_sessions", keep=new_session_id)

    def on_session_end(self, messages: list[Json]) -> None:
        self._call("end_sessions")

    def shutdown(self) -> None:
        deadline = time.monotonic() + SHUTDOWN_SECONDS
        with self._activity:
            was_running, self._stopped = not self._stopped, True
            is_idle = self._activity.wait_for(lambda: self._in_flight == 0, SHUTDOWN_SECONDS)
        if was_running and is_idle and self._start is not None:
            self._report(self._exchange({"method": "end_sessions"}, deadline - time.monotonic()))
        self._child.close()

    def _describe(self) -> Json:
        self._description = self._description or self._call("describe") or {}
        return self._description

    def _call(self, method: str, seconds: float = READ_SECONDS, /, **fields: Any) -> Any:
        with self._activity:
            if self._stopped:
                self._failure = "the memory provider has shut down"
                return None
            self._in_flight += 1
        try:
            reply = self._exchange({"method": method, **fields}, seconds)
        finally:
            with self._activity:
                self._in_flight -= 1
                self._activity.notify_all()
        self._pinned = self._pinned or reply.get("pinned")
        self._report(reply)
        return reply.get("value")

    def _exchange(self, fields: Json, seconds: float, facts: Json | None = None) -> Json:
        known = {"start": self._start, "pinned": self._pinned, "author": self._authors.current()}
        policy = {"require_https": os.environ.get("AGENTMEMORY_REQUIRE_HTTPS")}
        reply = self._child.call("memory", known | policy | _secret_scope() | fields, seconds, facts) or {}
        return reply.get("result") or {"failure": reply.get("error") or NO_ANSWER}

    def _report(self, reply: Json) -> None:
        if failure := reply.get("failure"):
            self._failure = failure
            logger.warning("Squelch memory: %s", failure)
        for warning in set(reply.get("warnings", ())) - self._told:
            self._told.add(warning)
            logger.warning("Squelch memory: %s", warning)
            if self._tell_user:
                self._tell_user(f"Squelch memory: {warning}")


def _hermes(module: str) -> Any:
    return importlib.import_module(module)


def _text(value: Any) -> str | None:
    return None if value is None or value == "" else str(value)


def _secret_scope() -> Json:
    """Read on every use, so a rotated credential applies at once. Without it, the binary refuses the call."""
    try:
        scope = _hermes("agent.secret_scope")
        home = getattr(scope, "current_secret_scope_home", lambda: None)()
        return {"variables": {name: scope.get_secret(name) or "" for name in VARIABLES}, "secret_home": _text(home)}
    except Exception:
        return {}


def _terminal_folder() -> str | None:
    try:
        return _text(_hermes("agent.runtime_cwd").resolve_context_cwd())
    except Exception:
        return None


def _launch_folder() -> str | None:
    """Under `plugins.isolation: host`, this is a child process that Hermes started in the profile's home."""
    try:
        is_child = os.environ.get("HERMES_PLUGIN_HOST_PROCESS")
        return _text(_hermes("psutil").Process(os.getppid()).cwd() if is_child else os.getcwd())
    except Exception:
        return None


def _gateway_sender() -> Any:
    """Hermes 0.19 names no author for a turn, but its gateway keeps the sender in the turn's own context."""
    variable = getattr(sys.modules.get("gateway.session_context"), "_SESSION_USER_ID", None)
    sender = variable.get() if variable else None
    return sender if isinstance(sender, str) else None
