"""The shim alone, with the real binary or a misbehaving one, and a stand-in for Hermes' context."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import signal
import sys
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import pytest
from conftest import PLUGIN

LOG = "".join(f"step {number} is done\n" for number in range(600))
PATIENCE = 60


class Context:
    def __init__(self, hooks: dict[str, list[Any]] | None = None) -> None:
        self._manager = SimpleNamespace(_hooks={} if hooks is None else hooks)
        self.tools: dict[str, Callable[..., str]] = {}
        self.commands: dict[str, Callable[[str], str]] = {}

    def register_hook(self, name: str, callback: Any) -> None:
        self._manager._hooks.setdefault(name, []).append(callback)

    def register_tool(self, name: str, toolset: str, schema: Any, handler: Callable[..., str]) -> None:
        self.tools[name] = handler

    def register_command(self, name: str, handler: Callable[[str], str], **_: Any) -> None:
        self.commands[name] = handler

    def fire(self, hook: str, **kwargs: Any) -> Any:
        (callback,) = self._manager._hooks[hook]
        return callback(**kwargs)

    def transform(self, output: str) -> Any:
        result = json.dumps({"output": output, "exit_code": 1}, ensure_ascii=False)
        call = {"tool_name": "terminal", "args": {"command": "make"}, "session_id": "s", "tool_call_id": "c"}
        return self.fire("transform_tool_result", result=result, **call)


class Shim:
    """Loads copies of the plugin, and notes the children that they start."""

    def __init__(self, folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        self.folder = folder
        self.monkeypatch = monkeypatch
        self.children: list[Any] = []

    def load(self, place: str = "home/plugins/squelch") -> Any:
        folder = shutil.copytree(PLUGIN, self.folder / place, dirs_exist_ok=True)
        name = f"shim_{uuid.uuid4().hex}"
        spec = importlib.util.spec_from_file_location(name, folder / "__init__.py")
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        start = module.child._Process

        def noted(binary: str) -> Any:
            self.children.append(start(binary))
            return self.children[-1]

        self.monkeypatch.setattr(module.child, "_Process", noted)
        return module

    def register(self) -> Context:
        context = Context()
        self.load().register(context)
        return context

    def script(self, body: str, place: str = "fake") -> Path:
        path = self.folder / place
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def pretend(self, module: str, **names: Any) -> None:
        stand_in = ModuleType(module)
        vars(stand_in).update(names)
        self.monkeypatch.setitem(sys.modules, module, stand_in)


@pytest.fixture
def shim(squelch: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Shim]:
    for name in set(os.environ) - {"PATH", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SQUELCH_BIN", str(squelch))
    monkeypatch.setenv("SQUELCH_HERMES_TIMEOUT_MS", "25000")
    made = Shim(tmp_path, monkeypatch)
    yield made
    for child in made.children:
        child.stop()


def test_only_hooks_that_the_host_knows_are_registered(shim: Shim) -> None:
    assert "on_stream_delta" not in shim.register()._manager._hooks
    shim.pretend("hermes_cli.plugins", VALID_HOOKS={"on_stream_delta", "pre_llm_call", "on_session_end"})
    assert set(shim.register()._manager._hooks) == {"on_stream_delta", "pre_llm_call"}


def test_threads_share_one_child_and_each_gets_its_own_result(shim: Shim) -> None:
    context = shim.register()
    shim.children.clear()
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda number: context.transform(f"{LOG}error: job {number} failed"), range(64)))
    assert all(f"error: job {number} failed" in result for number, result in enumerate(results))
    assert len(shim.children) == 1


def test_the_child_inherits_no_credential(shim: Shim) -> None:
    seen = shim.folder / "environment"
    shim.monkeypatch.setenv("SQUELCH_BIN", str(shim.script(f"env > '{seen}'")))
    for name in ("AGENTMEMORY_SECRET", "OPENAI_API_KEY", "GH_TOKEN", "DATABASE_URL"):
        shim.monkeypatch.setenv(name, "withheld")
    needed = {"XDG_CONFIG_HOME", "https_proxy", "SSL_CERT_FILE", "NOISEGATE", "RTK_TELEMETRY_DISABLED"}
    for name in needed:
        shim.monkeypatch.setenv(name, "passed")
    shim.register()
    variables = dict(line.split("=", 1) for line in seen.read_text().splitlines())
    assert "withheld" not in variables.values()
    assert needed | {"HOME", "PATH"} <= variables.keys()


def test_a_killed_child_is_replaced(shim: Shim) -> None:
    context = shim.register()
    expected = context.transform(LOG)
    process = shim.children[-1]._process
    process.send_signal(signal.SIGKILL)
    process.wait()
    # The first call may come before the shim has seen the end of the pipe.
    assert expected and (context.transform(LOG) or context.transform(LOG)) == expected


@pytest.mark.parametrize(
    "body",
    [
        None,
        "exit 1",
        "read event; kill -SEGV $$",
        "exec sleep 600",
        "echo not json; exec sleep 600",
        "echo '[]'; exec sleep 600",
        """read event; echo '{"protocol": 2, "id": 1, "result": "from the future"}'; exec sleep 600""",
    ],
)
def test_a_broken_binary_changes_nothing_and_leaves_no_process(shim: Shim, body: str | None) -> None:
    shim.monkeypatch.setenv("SQUELCH_BIN", str(shim.script(body) if body else shim.folder / "missing"))
    shim.monkeypatch.setenv("SQUELCH_HERMES_TIMEOUT_MS", "200")
    context = shim.register()
    args = {"command": "make"}
    for _ in range(20):
        # More than a pipe holds, for the child that never reads.
        assert context.transform(LOG * 20) is None
        assert context.fire("pre_tool_call", tool_name="terminal", args=args) is None
    assert args == {"command": "make"}
    assert "did not answer" in context.commands["squelch"]("status")
    assert len(shim.children) < 10
    for child in shim.children:
        child._process.wait(PATIENCE)


def test_odd_arguments_never_raise(shim: Shim) -> None:
    context = shim.register()
    cycle: list[Any] = []
    cycle.append(cycle)
    for args in (None, "text", {"command": 7}, {"a": cycle}, {"a": float("nan")}, {"a": b"\xff", "b": "\ud800"}):
        assert context.fire("pre_tool_call", tool_name="terminal", args=args) is None
    assert context.fire("transform_tool_result", tool_name="terminal", result={"not": "text"}) is None
    assert context.fire("pre_llm_call", conversation_history=7) is None
    assert context.transform(LOG + "\ud800") is None
    assert context.transform(LOG)


def test_an_event_past_the_limit_is_not_sent(shim: Shim) -> None:
    child = shim.load().child
    room = child.MAX_EVENT_BYTES - len(child._encode({"event": "ping", "arguments": ""}))
    assert len(child._encode({"event": "ping", "arguments": "x" * room})) == 64 << 20
    assert child.Child().call("ping", {"text": "x" * room}, PATIENCE) is None
    assert not shim.children


def test_stream_deltas_neither_wait_nor_pile_up(shim: Shim) -> None:
    shim.monkeypatch.setenv("SQUELCH_BIN", str(shim.script("exec sleep 600")))
    child = shim.load().child
    stuck = child.Child()
    for _ in range(2 * child.MAX_QUEUED_EVENTS):
        stuck.notify("on_stream_delta", {"delta": "x" * 1000})
    assert 0 < shim.children[0]._outbox.qsize() <= child.MAX_QUEUED_EVENTS


def test_the_history_is_counted_and_never_sent(shim: Shim) -> None:
    reply = 'json.dumps({"protocol": 1, "id": e["id"], "result": e["arguments"]})'
    echo = f"import json, sys\nfor e in map(json.loads, sys.stdin): print({reply}, flush=True)"
    shim.monkeypatch.setenv("SQUELCH_BIN", str(shim.script(f"exec '{sys.executable}' -c '{echo}'")))
    context = shim.register()
    kwargs = {"session_id": "s", "conversation_history": ["private"] * 3}
    assert context.fire("pre_llm_call", **kwargs) == {"session_id": "s", "message_count": 3}
    assert context.fire("post_llm_call", **kwargs) == {"session_id": "s"}


def test_the_profile_and_the_variables_are_read_on_each_call(shim: Shim) -> None:
    shim.monkeypatch.setenv("NOISEGATE_DISABLE", "1")
    context = shim.register()
    assert context.transform(LOG) is None
    shim.monkeypatch.delenv("NOISEGATE_DISABLE")
    assert context.transform(LOG + "error: first")

    def search() -> str:
        return context.tools["squelch_search"]({"query": "error:"}, session_id="s")

    assert "error: first" in search()
    shim.pretend("hermes_constants", get_hermes_home=lambda: shim.folder / "second")
    assert context.transform(LOG + "error: second")
    assert "error: second" in search() and "error: first" not in search()


def test_nothing_is_rewritten_when_hermes_detectors_cannot_be_asked(shim: Shim) -> None:
    shim.pretend("tools.terminal_tool", _get_env_config=lambda: {"env_type": "local"})
    context = shim.register()
    args = {"command": "make"}
    assert context.fire("pre_tool_call", tool_name="terminal", args=args, tool_call_id="c") is None
    assert args == {"command": "make"}
    stats = json.loads(context.commands["squelch"]("stats --json"))
    assert stats["rewrites"]["declined"] == {"approvals_unreadable": 1}


def test_the_binary_is_sought_in_order(shim: Shim) -> None:
    in_folder, in_wheel = shim.load("owner/plugins/squelch").child, shim.load("site/squelch_hermes").child
    shim.monkeypatch.setattr("sysconfig.get_path", lambda _: str(shim.folder / "scripts"))
    shim.monkeypatch.setenv("PATH", str(shim.folder / "path"))
    shim.monkeypatch.delenv("SQUELCH_BIN")
    assert in_folder.find_binary() is None
    for place, child in (
        ("path/squelch", in_folder),
        ("owner/plugin-data/squelch/bin/squelch", in_folder),
        ("home/plugin-data/squelch/bin/squelch", in_folder),
        ("scripts/squelch", in_wheel),
    ):
        assert str(shim.script("", place)) == child.find_binary()
    assert "scripts" not in Path(in_folder.find_binary()).parts
    shim.monkeypatch.setenv("SQUELCH_BIN", "/chosen")
    assert in_wheel.find_binary() == "/chosen"


def test_the_folder_and_the_wheel_together_register_once(shim: Shim) -> None:
    first = shim.register()
    second = Context(first._manager._hooks)
    shim.load("site/squelch_hermes").register(second)
    assert all(len(callbacks) == 1 for callbacks in first._manager._hooks.values())
    assert first.tools and not second.tools
