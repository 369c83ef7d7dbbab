"""Squelch in the real Gemini CLI: each assertion is about what the model was sent."""

from __future__ import annotations

import re
from pathlib import Path

import checks
import project
import pytest
from drivers.gemini import OFFLINE, Gemini
from scripted_model import SUBAGENT_PROMPT, Call, Result

EVERYDAY = ["--allowed-tools", "run_shell_command(make),run_shell_command(cat),read_background_output"]
DENY_CHECK = (
    '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "make check"\ndecision = "deny"\npriority = 500\n'
)


@pytest.fixture
def host(home: Path) -> Gemini:
    return Gemini(home)


def read_background(results: list[Result]) -> Call:
    started = re.search(r"PID: (\d+)", results[-1].text)
    assert started, results[-1].text
    return Call("read_background_output", {"pid": int(started[1])})


def test_results_shrink_and_verdicts_stay(host: Gemini) -> None:
    host.write(".gemini/policies/mine.toml", DENY_CHECK)
    host.merge_settings({"tools": {"shell": {"inactivityTimeout": 3}}})
    host.install()
    run = host.play(
        [
            "make test",
            checks.follow_hint,
            lambda results: checks.follow_hint(results[:1]) + " > written",
            "make build",
            "cat steps.py",
            "make check",
            "touch unlisted",
            "make hang",
            Call("run_shell_command", {"command": "make hang", "is_background": True, "delay_ms": 1000}),
            read_background,
            Call("invoke_agent", {"agent_name": "generalist", "prompt": SUBAGENT_PROMPT}),
        ],
        EVERYDAY,
        subagent=["make test"],
    )
    failed, inspected, _, built, read, _, _, timed_out, _, background, _ = run.results
    for result in failed, *run.subagent_results:
        checks.assert_compact_failure(result)
        assert not result.is_error
        assert result.text.startswith("<untrusted_context>\n") and result.text.endswith("\n</untrusted_context>")
    assert "$ make test\n" in run.screen
    checks.assert_shows_more(inspected, failed)
    checks.assert_compact_success(built)
    assert project.SOURCE.strip() in read.text
    checks.assert_none_exists(host.project, "written", "checked", "unlisted")
    checks.assert_compact_unfinished(timed_out)
    assert "exceeded the timeout" in timed_out.text
    checks.assert_compact_unfinished(background)
    host.assert_healthy()


def test_the_sandbox_changes_nothing(host: Gemini) -> None:
    host.merge_settings({"security": {**OFFLINE["security"], "toolSandboxing": True}})
    host.install()
    failed, inspected = host.play(["make test", checks.follow_hint], EVERYDAY).results
    checks.assert_compact_failure(failed)
    checks.assert_shows_more(inspected, failed)


def test_nothing_is_lost_when_files_may_not_be_read(host: Gemini) -> None:
    host.merge_settings({"tools": {"exclude": ["read_file"]}})
    host.install()
    failed, built = host.play(["make test", "make build LINES=500"], EVERYDAY).results
    checks.assert_compact_failure(failed)
    assert not built.is_error and len(checks.OBJECT_FILE.findall(built.text)) == 500
    assert "read_file" in host.squelch("doctor")
