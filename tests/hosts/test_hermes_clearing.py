"""Clearing old results in a real Hermes: each assertion is about the requests that the model was sent."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from conftest import Profile
from hermes_drive import parse_result

MARKER = "[squelch: old result of "
PAUSE_SECONDS = 2
PATIENT = {"SQUELCH_HERMES_TIMEOUT_MS": "25000"}


def results(request: dict[str, Any]) -> list[str]:
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def history(request: dict[str, Any]) -> list[dict[str, Any]]:
    """Without the system prompt, and without the names of tools, which Hermes 0.19 drops at a resume."""
    return [{key: value for key, value in message.items() if key != "name"} for message in request["messages"][1:]]


def follow_hint(marker: str) -> tuple[str, dict[str, Any]]:
    hint = marker.rpartition("like this: ")[2]
    if deferred := re.fullmatch(r'tool_call\(name="(\w+)", arguments=(.*)\)\]', hint):
        return "tool_call", {"name": deferred[1], "arguments": json.loads(deferred[2])}
    return hint.partition("(")[0], {key: json.loads(value) for key, value in re.findall(r'(\w+)=("\w+"|\d+)', hint)}


def test_old_results_become_markers_after_a_pause_and_stay_so(profile: Profile) -> None:
    for name in "a", "b", "c", "d":
        (profile.work / f"{name}.txt").write_text("".join(f"row {row} of the file {name}\n" for row in range(400)))
    read = [("read_file", {"path": f"{name}.txt"}) for name in "abc"]
    # The second read of c.txt only points at the first.
    calls: list[Any] = [*read, ("terminal", {"command": "cat d.txt"}), read[2]]
    calls += [("terminal", {"command": f"echo {number}"}) for number in range(10)]
    other = profile.run(calls, PATIENT | {"SQUELCH_HISTORY_IDLE_SECONDS": "0"})
    assert MARKER not in json.dumps(other["requests"])

    profile.install("--clear-old")
    settings = profile.home / "drive-home/.config/squelch/config.toml"
    chosen = settings.read_text()

    def pause(_: list[str]) -> tuple[str, dict[str, Any]]:
        settings.write_text(f"{chosen}idle_seconds = {PAUSE_SECONDS}\n")
        time.sleep(PAUSE_SECONDS)
        return "terminal", {"command": "echo back"}

    def read_again(_: list[str]) -> tuple[str, dict[str, Any]]:
        settings.write_text(chosen)
        return read[0]

    calls += [pause, read_again]
    seen = profile.run(calls, PATIENT)
    # Hermes may send more after the turn, to review it.
    *earlier, paused, last = seen["requests"][: len(calls) + 1]
    assert MARKER not in json.dumps(earlier)
    assert [text.startswith(MARKER) for text in results(paused)] == [True, True, False, True] + [False] * 12
    assert "`cat d.txt`" in results(paused)[3] and "exit 0" in results(paused)[3]
    assert "row 399 of the file a" in parse_result(results(last)[-1])["content"]

    resumed = profile.run([*calls, lambda sent: follow_hint(sent[3])], PATIENT, cli_args=["--continue"])
    for request in last, *resumed["requests"]:
        assert history(request)[: len(history(paused))] == history(paused)
    assert "row 200 of the file d" in resumed["tool_results"][-1]
    assert not any(MARKER.encode() in path.read_bytes() for path in profile.home.glob("state.db*"))


def differences(before: Any, after: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(before, dict) and list(before) == list(after):
        for key in before:
            yield from differences(before[key], after[key])
    elif isinstance(before, list) and len(before) == len(after):
        for pair in zip(before, after, strict=True):
            yield from differences(*pair)
    elif before != after:
        yield before, after


def test_only_the_old_texts_change_in_every_api_mode(profile: Profile) -> None:
    profile.install("--clear-old")
    done = profile.command(profile.python, Path(__file__).with_name("clearing_probe.py"), **PATIENT)
    assert done.returncode == 0, done.stderr
    modes = json.loads(done.stdout.splitlines()[-1])
    assert len(modes) == 4
    for mode, (built, first, paused, later) in modes.items():
        assert first == built, mode
        changed = list(differences(built, paused))
        assert len(changed) == 3, mode
        for number, (text, marker) in enumerate(changed):
            assert f"row 499 of part {number}" in text and marker.startswith(f"{MARKER}`cat part_{number}.txt`"), mode
            assert json.dumps(marker) in json.dumps(later), mode
        assert json.dumps(later).count(MARKER) == 3, mode
