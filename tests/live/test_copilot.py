"""Squelch in the real Copilot CLI: each assertion is about what the model was sent."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

import checks
import project
import pytest
from drivers.copilot import Copilot
from scripted_model import SUBAGENT_PROMPT, Call

EVERYDAY = ["--allow-tool", "shell(make:*)", "--deny-tool", "shell(rm:*)"]


@pytest.fixture
def host(home: Path) -> Copilot:
    return Copilot(home)


def test_results_shrink_and_verdicts_stay(host: Copilot) -> None:
    host.install()
    task = {"name": "tests", "description": "Tests", "prompt": SUBAGENT_PROMPT, "agent_type": "task"}
    run = host.play(
        [
            "make test",
            checks.follow_hint,
            lambda results: checks.follow_hint(results[:1]) + " > written",
            lambda results: checks.follow_hint(results[:1]) + "; touch chained",
            "make build LINES=500",
            "cat steps.py",
            "rm steps.py",
            "touch unlisted",
            Call("task", task),
            Call("bash", {"command": "make hang", "description": "Waits", "mode": "async", "shellId": "job"}),
            Call("read_bash", {"shellId": "job", "delay": 2}),
            Call("stop_bash", {"shellId": "job"}),
        ],
        EVERYDAY,
        subagent=["make test"],
    )
    failed, inspected, _, _, built, read, _, _, _, _, background, _ = run.results
    for result in failed, *run.subagent_results:
        checks.assert_compact_failure(result)
    checks.assert_shows_more(inspected, failed)
    checks.assert_compact_success(built)
    assert project.SOURCE in read.text and (host.project / "steps.py").exists()
    checks.assert_none_exists(host.project, "written", "chained", "unlisted")
    checks.assert_compact_unfinished(background)
    assert "still running" in background.text

    denied = host.play([checks.follow_hint([failed])], ["--deny-tool", "shell"]).results[0]
    assert "denied" in denied.text
    host.assert_healthy()


@pytest.mark.skipif(
    not (shutil.which("slirp4netns") and os.access("/dev/net/tun", os.R_OK | os.W_OK)),
    reason="Copilot CLI's sandbox needs slirp4netns and /dev/net/tun",
)
def test_the_sandbox_changes_nothing(host: Copilot) -> None:
    # The sandbox needs iptables.
    host.environment["PATH"] += ":/usr/sbin"
    host.install()
    failed, inspected = host.play(["make test", checks.follow_hint], [*EVERYDAY, "--sandbox"]).results
    checks.assert_compact_failure(failed)
    checks.assert_shows_more(inspected, failed)
    assert not (host.home / ".local/share/squelch/evidence").exists()
    assert project.ERROR in host.squelch("inspect", "last", "3001", "3001")
