"""Squelch in the real Claude Code: each assertion is about what the model was sent."""

from __future__ import annotations

from pathlib import Path

import checks
import project
import pytest
from drivers.claude_code import ClaudeCode


@pytest.fixture
def host(home: Path) -> ClaudeCode:
    return ClaudeCode(home)


def test_a_success_shrinks_and_a_file_read_is_untouched(host: ClaudeCode) -> None:
    host.merge_settings({"permissions": {"allow": ["Bash(make:*)"]}})
    host.install()
    built, read = host.play(["make build", "cat steps.py"]).results
    checks.assert_compact_success(built)
    assert project.SOURCE.strip() in read.text


@pytest.mark.parametrize(
    ("rules", "flags", "runs"),
    [
        ({"allow": ["Bash"]}, [], True),
        ({"allow": ["Bash(make check)"]}, [], True),
        ({}, ["--allowedTools", "Bash(make:*)"], True),
        ({}, [], False),
        ({"allow": ["Bash"], "deny": ["Bash(make check:*)"]}, [], False),
        ({"allow": ["Bash"], "ask": ["Bash(make *)"]}, [], False),
        ({"allow": ["Bash"]}, ["--disallowedTools", "Bash(make check)"], False),
    ],
)
def test_wrapping_keeps_the_verdict(
    host: ClaudeCode, rules: dict[str, list[str]], flags: list[str], runs: bool
) -> None:
    host.merge_settings({"permissions": rules})
    host.install("--wrap")
    host.play(["make check"], flags)
    assert (host.project / "checked").exists() == runs
