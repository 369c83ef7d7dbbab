"""The provider's Python half, with a stand-in for the binary: its threads, deadlines and failures."""

import contextvars
import importlib.util
import json
import threading
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "cli/src/hosts/hermes/plugin/memory.py"
spec = importlib.util.spec_from_file_location("squelch_memory", SOURCE)
memory = importlib.util.module_from_spec(spec)
spec.loader.exec_module(memory)


class Child:
    def __init__(self, reply):
        self.reply, self.log = reply, []
        self.writing, self.finish = threading.Event(), threading.Event()

    def call(self, event, arguments, deadline, facts=None):
        if arguments["method"] == "memory_write":
            self.writing.set()
            self.finish.wait()
        self.log.append(arguments)
        return self.reply

    def close(self):
        self.log.append({"method": "close"})


def started(reply=None, **options):
    child = Child(reply)
    provider = memory.Provider(child)
    provider.initialize("s1", hermes_home="home", **options)
    return provider, child


def shut_down_during_a_write(before_shutdown):
    provider, child = started()
    threading.Thread(target=provider.on_memory_write, args=("add", "memory", "quokka"), daemon=True).start()
    child.writing.wait()
    before_shutdown(child)
    provider.shutdown()
    return [call["method"] for call in child.log]


def test_shutdown_waits_for_a_write_and_then_ends_the_session(monkeypatch):
    monkeypatch.setattr(memory, "SHUTDOWN_SECONDS", 120)
    methods = shut_down_during_a_write(lambda child: threading.Timer(0.1, child.finish.set).start())
    assert methods == ["initialize", "memory_write", "end_sessions", "close"]


def test_shutdown_gives_up_on_a_stuck_write(monkeypatch):
    monkeypatch.setattr(memory, "SHUTDOWN_SECONDS", 0.05)
    assert shut_down_during_a_write(lambda child: None) == ["initialize", "close"]


def test_a_silent_binary_is_an_error_for_a_tool():
    provider, _ = started()
    assert json.loads(provider.handle_tool_call("memory_recall", {"query": "x"}))["errorCode"] == "unavailable"
    assert not provider.is_available() and "squelch doctor" in provider.unavailable_reason()


def test_a_warning_is_shown_once_and_the_first_configuration_stays_pinned():
    shown = []
    provider, child = started(
        {"result": {"warnings": ["plain HTTP"], "pinned": "first"}}, warning_callback=shown.append
    )
    child.reply["result"]["pinned"] = "second"
    provider.prefetch("x")
    provider.prefetch("x")
    assert (shown, child.log[-1]["pinned"]) == (["Squelch memory: plain HTTP"], "first")


def test_a_switch_binds_later_turns_and_a_named_author_wins():
    provider, child = started(user_id="42")
    provider.on_session_switch("s2", reset=True)
    provider.sync_turn("question", "answer", turn_author={"id": 43})
    assert (child.log[1]["keep"], child.log[2]["session"], child.log[2]["author"]) == ("s2", "s2", "43")


def test_a_turn_that_cannot_be_traced_to_one_author_is_nobodys():
    provider, child = started(user_id="42")

    def begin(message, author):
        contextvars.Context().run(provider.on_turn_start, 1, message, author_id=author)

    def captured_for(message):
        provider.sync_turn(message, "answer")
        return child.log[-1]["author"]

    begin("same words", "42")
    provider.prefetch("outside any turn")
    assert child.log[-1]["author"] is None
    begin("same words", "43")
    assert captured_for("same words") is None
    for number in range(memory.MAX_PENDING_TURNS + 1):
        begin(f"turn {number}", "42")
    assert [captured_for("turn 0"), captured_for("turn 1")] == [None, "42"]
