"""Squelch in the real OpenClaw: each assertion is about what the model was sent."""

from __future__ import annotations

import json
import re
from pathlib import Path

import checks
import project
import pytest
from drivers.openclaw import OpenClaw
from scripted_model import Call, Result

pytestmark = pytest.mark.slow


@pytest.fixture
def host(home: Path) -> OpenClaw:
    return OpenClaw(home)


def poll(results: list[Result]) -> Call:
    (session,) = re.findall(r"session (\S+),", results[-1].text)
    return Call("process", {"action": "poll", "sessionId": session, "timeout": 30_000})


def test_results_shrink_and_exact_ones_stay(host: OpenClaw) -> None:
    host.write("project/long.py", project.SOURCE * 15)
    host.install()
    steps = [
        "make test",
        checks.follow_hint,
        "make build",
        "cat steps.py",
        "cat long.py; exit 2",
        "make test LINES=9000",
        Call("exec", {"command": "make hang", "timeoutSeconds": 3, "yieldMs": 60_000}),
        Call("exec", {"command": "sh test.sh", "background": True}),
        poll,
    ]
    host.write("project/test.sh", 'log=$(make test LINES=300 2>&1); sleep 5; echo "$log"; exit 2')
    failed, inspected, built, read, long_read, longer, timed_out, _, polled = host.play(steps).results
    for result in failed, polled:
        checks.assert_compact_failure(result)
    assert "make: ***" in failed.text
    checks.assert_shows_more(inspected, failed)
    checks.assert_compact_success(built)
    assert read.text == project.SOURCE.strip()
    assert long_read.text.startswith(project.SOURCE) and checks.EXIT_2.search(long_read.text[-300:])
    assert checks.EXIT_2.search(longer.text) and "dropped the start" in longer.text
    checks.assert_compact_unfinished(timed_out)
    assert "timed out" in timed_out.text
    host.assert_healthy()
    assert json.loads(host.squelch("replay", "--json"))["calls_by_host"] == {"openclaw": len(steps)}


def test_verdicts_stay_and_nothing_is_cut_that_a_hint_could_not_bring_back(host: OpenClaw) -> None:
    host.merge_settings({"tools": {"codeMode": False, "exec": {"mode": "allowlist"}}})
    host.install()
    host.run("openclaw", "approvals", "allowlist", "add", "--agent", "main", "/usr/bin/make")
    failed, built, _ = host.play(["make test", "make build LINES=1000", "touch unlisted"]).results
    checks.assert_compact_failure(failed)
    assert "inspect" not in failed.text and len(checks.OBJECT_FILE.findall(built.text)) == 1000
    checks.assert_none_exists(host.project, "unlisted")


def test_a_script_counts_a_commands_lines(host: OpenClaw) -> None:
    host.merge_settings({"tools": {"codeMode": True}})
    host.install()
    script = "return 'counted ' + (await exec({command: 'make build', yieldMs: 60000})).aggregated.split('\\n').length"
    assert "counted 3001" in host.play([Call("exec", {"code": script})]).results[0].text


def test_the_end_and_the_status_arrive_when_the_binary_is_gone(host: OpenClaw) -> None:
    host.install()
    (host.home / ".local/share/squelch/bin/squelch").unlink()
    failed, built = host.play(["make test", "make build LINES=500"]).results
    assert checks.EXIT_2.search(failed.text[-300:]) and len(checks.OBJECT_FILE.findall(built.text)) == 500
