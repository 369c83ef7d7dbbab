"""Clearing old results in the real OpenCode and Pi: each assertion is about the requests that the model was sent."""

from __future__ import annotations

import json
import time
from pathlib import Path

import checks
import project
import pytest
from apis import messages
from drivers.host import Host, Run
from drivers.kilo import Kilo
from drivers.opencode import OpenCode
from drivers.pi import Pi
from scripted_model import Call, Json

PAUSE_SECONDS = 2
MARKER = "[squelch: old result of "


def requests(run: Run) -> list[Json]:
    return [request for request in run.requests if request.get("tools")]


def without_cache_marks(request: Json) -> list[Json]:
    """A host moves them to the end of each request."""
    text = json.dumps(request["messages"])
    return list(json.loads(text, object_hook=lambda keys: {k: v for k, v in keys.items() if k != "cache_control"}))


@pytest.mark.parametrize(
    ("kind", "path_key"), [(OpenCode, "filePath"), (Pi, "path"), pytest.param(Kilo, "filePath", marks=pytest.mark.slow)]
)
def test_old_results_become_markers_after_a_pause_and_stay_so(home: Path, kind: type[Host], path_key: str) -> None:
    host, flags = kind(home), ["--auto"] if kind is Kilo else []
    for name in "a.py", "b.py", "AGENTS.md":
        host.write(f"project/{name}", f"# {name}\n{project.SOURCE * 2}")
    host.environment["SQUELCH_HISTORY_IDLE_SECONDS"] = "0"
    host.install()
    old: list[str | Call] = ["cat a.py", Call("read", {path_key: "b.py"}), "make test LINES=50", "cat AGENTS.md"]
    before = host.play([*old, *(f"echo {number}" for number in range(8)), "cat steps.py"], flags)
    assert MARKER not in json.dumps(before.requests)

    host.install("--clear-old")
    host.environment["SQUELCH_HISTORY_IDLE_SECONDS"] = str(PAUSE_SECONDS)
    time.sleep(PAUSE_SECONDS)
    paused = requests(host.play([], [*flags, "--continue"], name="paused"))[0]
    sent = list(messages.results(paused).values())
    cat, read, failed, *others = sent
    assert all(result.text.startswith(MARKER) for result in (cat, read, failed)), sent
    assert "`cat a.py`" in cat.text and "`read b.py`" in read.text
    assert project.ERROR in failed.text and "exit 2" in failed.text
    assert others == before.results[3:]
    assert [result.is_error for result in sent] == [result.is_error for result in before.results]

    del host.environment["SQUELCH_HISTORY_IDLE_SECONDS"]
    after = host.play([checks.follow_hint([cat]), checks.follow_hint([read])], [*flags, "--continue"], name="after")
    for request in requests(after):
        assert without_cache_marks(request)[: len(paused["messages"])] == without_cache_marks(paused)
    assert [result.text for result in after.results] == [result.text for result in before.results[:2]]
    saved = [path for path in home.rglob("*") if path.suffix in (".jsonl", ".db", ".db-wal")]
    assert saved and not any(MARKER.encode() in path.read_bytes() for path in saved)
