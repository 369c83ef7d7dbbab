"""Squelch in the real OpenCode: each assertion is about what the model was sent."""

from __future__ import annotations

from pathlib import Path

import checks
import project
from drivers.opencode import OpenCode
from scripted_model import SUBAGENT_PROMPT, Call

EVERYDAY = {"*": "ask", "make *": "allow", "cat *": "allow", "tail *": "allow", "grep *": "allow", "make check": "deny"}


def test_results_shrink_and_verdicts_stay(home: Path) -> None:
    host = OpenCode(home)
    # A refused question would otherwise end the run.
    host.merge_settings({"permission": {"bash": EVERYDAY}, "experimental": {"continue_loop_on_deny": True}})
    host.install()
    host.squelch("doctor")
    run = host.play(
        [
            "make test",
            checks.follow_hint,
            lambda results: checks.follow_hint(results[:1]) + " > written",
            "make build",
            "cat steps.py",
            "make check",
            "touch unlisted",
            Call("bash", {"command": "make hang", "timeout": 2000}),
            Call("task", {"description": "Tests", "prompt": SUBAGENT_PROMPT, "subagent_type": "general"}),
            *checks.RECORDED,
        ],
        subagent=["make test", checks.follow_hint],
    )
    failed, inspected, _, built, read, _, _, timed_out, _, *recorded = run.results
    for compacted, more in (failed, inspected), run.subagent_results:
        checks.assert_compact_failure(compacted)
        checks.assert_shows_more(more, compacted)
    checks.assert_recorded(*recorded)
    checks.assert_compact_success(built)
    assert read.text == project.SOURCE
    checks.assert_none_exists(host.project, "written", "checked", "unlisted")
    checks.assert_compact_unfinished(timed_out)
    assert "exceeding timeout" in timed_out.text


def test_zsh_records_and_reads_the_users_files(home: Path) -> None:
    host = OpenCode(home)
    host.environment["SHELL"] = "/usr/bin/zsh"
    host.write(".zshenv", "GREETING=hello\n")
    host.install()
    *recorded, own = host.play([*checks.RECORDED, "echo $GREETING ${ZDOTDIR-unset}; make test | tail -1"]).results
    checks.assert_recorded(*recorded)
    assert "hello unset\n" in own.text and project.ERROR in own.text
