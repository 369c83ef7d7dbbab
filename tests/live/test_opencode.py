"""Squelch in the real OpenCode and Kilo CLI: each assertion is about what the model was sent."""

from __future__ import annotations

import json
from pathlib import Path

import checks
import project
import pytest
from drivers.kilo import Kilo
from drivers.opencode import OpenCode
from scripted_model import SUBAGENT_PROMPT, Call

EVERYDAY = {"*": "ask", "make *": "allow", "cat *": "allow", "tail *": "allow", "grep *": "allow", "make check": "deny"}


@pytest.mark.parametrize("kind", [OpenCode, Kilo])
def test_results_shrink_and_verdicts_stay(home: Path, kind: type[OpenCode]) -> None:
    host = kind(home)
    # A refused question would otherwise end the run.
    host.merge_settings({"permission": {"bash": EVERYDAY}, "experimental": {"continue_loop_on_deny": True}})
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
    host.assert_healthy()
    assert list(json.loads(host.squelch("replay", "--json"))["calls_by_host"]) == [host.name]


@pytest.mark.parametrize("folder", [None, "zsh files"])
def test_zsh_records_and_reads_the_users_files(home: Path, folder: str | None) -> None:
    host = OpenCode(home)
    host.environment |= {"SHELL": "/usr/bin/zsh"} | ({"ZDOTDIR": str(home / folder)} if folder else {})
    host.write(f"{folder or '.'}/.zshenv", "GREETING+=hello\n")
    host.install()
    *recorded, own = host.play([*checks.RECORDED, "echo $GREETING ${ZDOTDIR-unset}; make test | tail -1"]).results
    checks.assert_recorded(*recorded)
    assert own.text.startswith(f"hello {home / folder if folder else 'unset'}\n") and project.ERROR in own.text


@pytest.mark.parametrize("shell", [None, "fish"])
def test_bash_records_where_it_stands_in_for_the_users_shell(home: Path, shell: str | None) -> None:
    host = OpenCode(home)
    del host.environment["SHELL"]
    host.environment |= {"SHELL": str(host.write(shell, ""))} if shell else {}
    host.install()
    checks.assert_recorded(*host.play(checks.RECORDED).results)


def test_kilo_asks_by_default_but_not_about_a_hint(home: Path) -> None:
    host = Kilo(home)
    host.merge_settings({"permission": {"bash": {"make *": "allow"}}, "experimental": {"continue_loop_on_deny": True}})
    host.install()
    steps = ["make test", checks.follow_hint, lambda results: checks.follow_hint(results[:1]) + " > written"]
    failed, inspected, _ = host.play(steps).results
    checks.assert_shows_more(inspected, failed)
    checks.assert_none_exists(host.project, "written")
