"""Squelch in the real hosts: each assertion is about what the model was sent."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import project
import pytest
from hosts import SETTINGS, Host

SQUELCH = Path(os.environ.get("SQUELCH_BINARY", Path(__file__).parents[2] / "target/debug/squelch"))
BUDGET = 4_000
# For the lines that a host puts around a result.
FRAME = 200
FAILED = re.compile(r"exit code:? 2|exited with code 2", re.IGNORECASE)
ALLOW_ALL = {"claude-code": ["--allowedTools", "Bash"], "codex": ["--sandbox", "danger-full-access"], "gemini": []}


@pytest.fixture
def host(name: str) -> Iterator[Host]:
    # Codex's sandbox lets a command write anywhere under /tmp, which would hide a store that it cannot reach.
    with TemporaryDirectory(dir="/var/tmp") as home:
        host = Host(name, Path(home))
        project.create(host.project)
        yield host


def squelch(host: Host, *args: str) -> None:
    """Runs a copy that is gone afterwards, as under uvx or npx."""
    with TemporaryDirectory() as folder:
        copy = shutil.copy(SQUELCH, folder)
        subprocess.run([copy, *args], env=host.environment, cwd=host.home, check=True, capture_output=True)


def hint(result: str) -> str | None:
    found = re.search(r"[^\s`]*squelch inspect [^`\];\n]+", result)
    return found[0] if found else None


def follow_hint(results: list[str]) -> str:
    command = hint(results[-1])
    assert command, results[-1]
    return command


@pytest.mark.parametrize("name", SETTINGS)
def test_success_shrinks_and_its_hint_works_and_a_file_read_is_untouched(host: Host) -> None:
    squelch(host, "install", host.name)
    squelch(host, "doctor")
    built, inspected, read = host.play(["make build", follow_hint, "cat steps.py"], ALLOW_ALL[host.name])
    assert len(built) <= BUDGET + FRAME
    assert "build finished" in built
    assert set(re.findall(r"unit_\d+\.o", inspected)) - set(re.findall(r"unit_\d+\.o", built)), inspected
    assert project.SOURCE.strip() in read


@pytest.mark.parametrize(
    ("name", "flags", "lines"),
    [
        ("claude-code", ["--wrap"], 100_000),
        ("codex", ["--wrap"], 100_000),
        ("codex", [], 1_000),
        ("gemini", [], 20_000),
    ],
)
def test_an_error_in_the_middle_arrives_with_the_exit_code(host: Host, flags: list[str], lines: int) -> None:
    squelch(host, "install", host.name, *flags)
    failed, inspected = host.play([f"make test LINES={lines}", follow_hint], ALLOW_ALL[host.name])
    assert len(failed) <= BUDGET + FRAME
    assert project.ERROR in failed
    assert FAILED.search(failed)
    assert "compiling" in inspected
    assert ("<untrusted_context>" in failed and "</untrusted_context>" in failed) == (host.name == "gemini")


@pytest.mark.parametrize("name", SETTINGS)
def test_the_original_arrives_when_the_binary_is_gone(host: Host) -> None:
    squelch(host, "install", host.name, *([] if host.name == "gemini" else ["--wrap"]))
    (host.home / ".local/share/squelch/bin/squelch").unlink()
    [built] = host.play(["make build LINES=300"], ALLOW_ALL[host.name])
    assert len(re.findall(r"unit_\d+\.o", built)) == 300


@pytest.mark.parametrize("name", ["claude-code"])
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
def test_wrapping_keeps_the_verdict_of_claude_code(
    host: Host, rules: dict[str, list[str]], flags: list[str], runs: bool
) -> None:
    host.merge_settings({"permissions": rules})
    squelch(host, "install", host.name, "--wrap")
    host.play(["make check"], flags)
    assert (host.project / "checked").exists() == runs


@pytest.mark.parametrize("name", ["codex"])
@pytest.mark.parametrize("decision", ["forbidden", "prompt"])
def test_wrapping_keeps_the_verdict_of_codex(host: Host, decision: str) -> None:
    host.write(".codex/rules/default.rules", f'prefix_rule(pattern = ["make", "check"], decision = "{decision}")\n')
    squelch(host, "install", host.name, "--wrap")
    _, built = host.play(["make check", "make build"], ALLOW_ALL["codex"])
    assert not (host.project / "checked").exists()
    assert "build finished" in built


@pytest.mark.parametrize("name", ["codex"])
def test_in_the_sandbox_of_codex_a_hint_works_or_is_absent(host: Host) -> None:
    squelch(host, "install", "codex", "--wrap")
    steps = ["make check", "make test", "sh -c 'make build LINES=1000'"]
    _, wrapped, replaced, inspected = host.play([*steps, follow_hint], ["--sandbox", "read-only"])
    assert not (host.project / "checked").exists()
    # The wrapper runs inside the sandbox and cannot store; the hook runs outside it and can.
    assert project.ERROR in wrapped
    assert hint(wrapped) is None
    assert set(re.findall(r"unit_\d+\.o", inspected)) - set(re.findall(r"unit_\d+\.o", replaced)), inspected


@pytest.mark.parametrize("name", ["codex"])
def test_in_the_sandbox_of_codex_the_wrapper_stores_where_it_may_write(host: Host) -> None:
    squelch(host, "install", "codex", "--wrap")
    flags = ["--sandbox", "workspace-write", "--add-dir", str(host.home / ".local/share/squelch")]
    wrapped, inspected = host.play(["make test", follow_hint], flags)
    assert project.ERROR in wrapped
    assert "compiling" in inspected
