"""Everything that the plugin asks of Hermes.

Much of it has no public interface, so each name is looked up when needed, and a missing one yields "unknown".
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")

_FOLDER = os.path.dirname(os.path.realpath(__file__))
_HOOKS_OF_EVERY_HERMES = {
    "pre_tool_call",
    "transform_tool_result",
    "transform_llm_output",
    "post_llm_call",
    "pre_llm_call",
}


def _module(name: str) -> Any:
    return sys.modules.get(name) or importlib.import_module(name)


def _or_none(ask: Callable[[], T]) -> T | None:
    try:
        return ask()
    except Exception:
        return None


def home() -> str:
    """The active profile's home. One process may serve several, so this is never cached."""
    found = _or_none(lambda: _module("hermes_constants").get_hermes_home())
    return os.path.abspath(os.path.expanduser(found or os.environ.get("HERMES_HOME") or "~/.hermes"))


def known_hooks(names: Iterable[str]) -> list[str]:
    known = _or_none(lambda: _module("hermes_cli.plugins").VALID_HOOKS) or _HOOKS_OF_EVERY_HERMES
    return [name for name in names if name in known]


def marked(callback: T) -> T:
    vars(callback)["squelch_folder"] = _FOLDER
    return callback


def has_other_copy(ctx: Any) -> bool:
    """Whether the plugin is registered already from another place, as when both the folder and the wheel are."""
    callbacks = _or_none(lambda: list(ctx._manager._hooks["transform_tool_result"])) or []
    return any(getattr(callback, "squelch_folder", _FOLDER) != _FOLDER for callback in callbacks)


def takes_memory(ctx: Any) -> bool:
    return hasattr(ctx, "register_memory_provider")


def takes_modify() -> bool:
    """Whether `pre_tool_call` may return new arguments. If not, they must be changed in place."""
    return bool(
        _or_none(lambda: "modified_args" in _module("hermes_cli.plugins")._PreToolCallDirective.__annotations__)
    )


def runs_tools_here() -> bool:
    """False where plugins have a process of their own."""
    return "agent.tool_executor" in sys.modules


def result_sizes(messages: list[Any]) -> list[tuple[str, int]]:
    """The call id and length of each tool result in a request, in the format of any provider."""
    sizes = []
    for message in messages:
        if not isinstance(message, dict):
            continue
        if call := message.get("tool_call_id") or message.get("tool_use_id") or message.get("call_id"):
            sizes.append((str(call), _text_length(message.get("content") or message.get("output"))))
        elif isinstance(message.get("content"), list):
            sizes += result_sizes(message["content"])
    return sizes


def _text_length(content: Any) -> int:
    if isinstance(content, list):
        return sum(_text_length(part.get("text")) for part in content if isinstance(part, dict))
    return len(content) if isinstance(content, str) else 0


def forget_reads() -> bool:
    """Has the next read of each file give its text again, as after a compression. False if Hermes cannot be told."""
    for name in "tools.file_tools_read_tracking", "tools.file_tools":
        with contextlib.suppress(Exception):
            _module(name).reset_file_dedup()
            return True
    return False


def facts(call: dict[str, Any]) -> dict[str, Any]:
    """The parts of an event that describe the surroundings of a tool call."""
    terminal = _or_none(lambda: _module("tools.terminal_tool")._get_env_config()) or {}
    offered = tuple(getattr(sys.modules.get("model_tools"), "_last_resolved_tool_names", ()))
    return {
        "cwd": _or_none(lambda: _working_folder(call, terminal)),
        "host": {
            "backend": terminal.get("env_type"),
            "tools": _or_none(lambda: _tool_access(home(), offered)) or "direct",
            "shows": _or_none(lambda: _module("tools.tool_output_limits").get_max_bytes()),
            "edits_in_place": not takes_modify(),
            "metadata": "brief",
        },
    }


def _working_folder(call: dict[str, Any], terminal: dict[str, Any]) -> str:
    key = _module("tools.approval").get_current_session_key(default="") or call.get("task_id")
    current = _module("tools.terminal_tool").get_session_cwd(key) or terminal["cwd"]
    return os.path.abspath(os.path.join(current, os.path.expanduser(call["args"].get("workdir") or "")))


@functools.lru_cache(maxsize=16)
def _tool_access(_home: str, offered: tuple[str, ...]) -> str:
    """How the model reaches our tools. Hermes notes `offered` either before or after it hides some."""
    if "tool_call" in offered:
        return "deferred"
    if offered and "squelch_inspect" not in offered:
        return "absent"
    search, registry = _module("tools.tool_search"), _module("tools.registry").registry
    schemas = [registry.get_schema(name) for name in offered if search.is_deferrable_tool_name(name)]
    tokens = max(search.estimate_tokens_from_schemas(schemas), 1)
    window = _or_none(lambda: int(_module("hermes_cli.config").load_config()["model"]["context_length"]))
    return "deferred" if search.should_activate(search.load_config(), tokens, window) else "direct"


def redacted(text: str, command: str | None = None) -> str:
    """As Hermes masks a terminal's output. Only it knows the values in its vault, and other plugins' patterns."""
    return _or_none(lambda: _module("agent.redact").redact_terminal_output(text, command)) or text


def approval_flags(command: str) -> list[str] | None:
    """Which of Hermes' checks take note of a command, or None if they cannot be asked. Nothing is run."""

    def ask() -> list[str]:
        approval = _module("tools.approval")
        checks = {
            "hardline": approval.detect_hardline_command(command)[0],
            "dangerous": approval.detect_dangerous_command(command)[0],
            "sudo_stdin": approval._check_sudo_stdin_guard(command)[0],
            "deny": approval._match_user_deny_rule(command) is not None,
            "allowlist": approval._command_matches_permanent_allowlist(command),
            "scanner": _scanner_objects(command),
        }
        return [name for name, hit in checks.items() if hit]

    return _or_none(ask)


def _scanner_objects(command: str) -> bool:
    try:
        scanner = _module("tools.tirith_security")
    except ModuleNotFoundError:  # only some releases have one
        return False
    return bool(scanner.check_command_security(command)["action"] != "allow")


def record_verification(ran: dict[str, Any], result: dict[str, Any], session_id: str) -> dict[str, Any] | None:
    """Hermes does not know a test run once it is wrapped, so it is told of the command that the model gave."""
    evidence = _or_none(
        lambda: _module("agent.verification_evidence").record_terminal_result(
            command=ran["command"],
            cwd=ran["cwd"],
            session_id=session_id,
            exit_code=result["exit_code"],
            output=result["output"],
        )
    )
    return {key: evidence.get(key) for key in ("status", "kind", "scope", "canonical_command")} if evidence else None
