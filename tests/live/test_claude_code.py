"""Squelch in the real Claude Code: each assertion is about what the model was sent.

A run takes seconds to start, so each one plays many calls, and the tests read its results by name.
"""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import checks
import project
import pytest
from drivers.claude_code import ClaudeCode
from scripted_model import SUBAGENT_PROMPT, Call, Result, Step

Results = dict[str, Result]

RULES = {
    "allow": [
        "Bash(make test)",
        "Bash(make build)",
        "Bash(make hang)",
        "Bash(./test.sh)",
        "Bash(sh wait.sh:*)",
        "Bash(grep:*)",
    ],
    "deny": ["Bash(make check:*)"],
}
# A debug build on a busy machine must not run into the deadline.
PATIENT = {"SQUELCH_HOSTS_TIMEOUT_MS": "120000"}
# The host reports a background command's end only between turns.
WAIT = 'for _ in $(seq 600); do grep -q "exited with code" "$1" && exit; sleep 0.1; done; exit 1'
SUITE = """#!/bin/sh
echo 'running 902 tests'; seq -f 'test cart::adds_%g ... ok' 900; seq -f 'test cart::total_%g ... FAILED' 2
echo 'test result: FAILED. 900 passed; 2 failed; 0 ignored'; exit 1
"""
# Each must give the same with and without Squelch.
UNCHANGED: dict[str, Step] = {
    "read": "cat steps.py",
    "small_chain": "cat Makefile; make build LINES=2; absent; grep -c zzz Makefile",
    "own_file": "{ make test; exit 3; } >log 2>&1",
    "own_file_size": "wc -l log",
    "move": "mkdir -p sub && cd sub && cat ../Makefile && make -sf ../Makefile build LINES=1",
    "moved": 'basename "$PWD"; cd ..',
}


def output_file(result: Result) -> str:
    found = re.search(r"written to: (\S+\.output)", result.text)
    assert found, result.text
    return found[1]


def in_background(command: str) -> dict[str, Step]:
    return {
        "background_start": Call("Bash", {"command": command, "run_in_background": True}),
        "background_wait": lambda results: f"sh wait.sh {output_file(results[-1])}",
        "background": lambda results: f"grep -c compiling {output_file(results[-2])}",
    }


def play(host: ClaudeCode, steps: dict[str, Step], subagent: dict[str, Step] | None = None) -> Results:
    subagent = subagent or {}
    run = host.play(list(steps.values()), subagent=list(subagent.values()))
    return dict(zip([*steps, *subagent], run.results + run.subagent_results, strict=True))


@pytest.fixture(scope="module")
def new_host() -> Iterator[Callable[..., ClaudeCode]]:
    # Outside /tmp, like the `home` fixture.
    with TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as folder:

        def make(name: str, shell: str = "bash", **settings: object) -> ClaudeCode:
            host = ClaudeCode(Path(folder) / name)
            program = shutil.which(shell)
            assert program, f"{shell} is not installed"
            host.environment |= {"SHELL": program, **PATIENT}
            host.write("project/wait.sh", WAIT)
            host.write("project/test.sh", SUITE).chmod(0o755)
            host.merge_settings(settings)
            return host

        yield make


@pytest.fixture(scope="module")
def everyday(new_host: Callable[..., ClaudeCode]) -> ClaudeCode:
    host = new_host("everyday", permissions=RULES)
    host.install()
    return host


@pytest.fixture(scope="module")
def seen(everyday: ClaudeCode) -> Results:
    """A plain install, under everyday permission rules."""
    task = {"description": "test", "prompt": SUBAGENT_PROMPT, "subagent_type": "general-purpose"}
    steps: dict[str, Step] = {
        "failure": "make test",
        "hint": checks.follow_hint,
        "success": "make build",
        "chain": "cat steps.py && make test",
        "two_jobs": "make build; make test",
        "tail": "make test 2>&1 | tail -3",
        "tail_hint": checks.follow_hint,
        "denied": "make check",
        "denied_chain": "cat steps.py; make check",
        "unlisted": "cat steps.py; make -s check",
        "first": "./test.sh",
        "delegate": Call("Agent", {**task, "run_in_background": False}),
        "again": "./test.sh",
        **in_background("make test"),
        "timeout": Call("Bash", {"command": "make hang", "timeout": 2000}),
        "stop": lambda results: Call("TaskStop", {"task_id": Path(output_file(results[-1])).stem}),
    }
    return play(
        everyday, steps, {"subagent": "make test", "subagent_first": "./test.sh", "subagent_again": "./test.sh"}
    )


@pytest.mark.usefixtures("seen")
def test_doctor_finds_nothing_amiss_in_that_conversation(everyday: ClaudeCode) -> None:
    everyday.assert_healthy()


@pytest.mark.parametrize("name", ["failure", "subagent"])
def test_a_failure_shrinks_and_keeps_its_error_flag(seen: Results, name: str) -> None:
    checks.assert_compact_failure(seen[name])
    assert seen[name].is_error


def test_a_success_shrinks(seen: Results) -> None:
    checks.assert_compact_success(seen["success"])


@pytest.mark.parametrize(("hint", "result"), [("hint", "failure"), ("tail_hint", "tail")])
def test_a_hint_runs_unasked(seen: Results, hint: str, result: str) -> None:
    checks.assert_shows_more(seen[hint], seen[result])


def test_a_chain_keeps_its_read_whole(seen: Results) -> None:
    chain = seen["chain"]
    assert project.SOURCE in chain.text and project.ERROR in chain.text and chain.is_error
    assert len(chain.text) < len(project.SOURCE) + checks.MAX_CHARS


def test_two_jobs_have_one_numbering_and_one_record(seen: Results) -> None:
    text = seen["two_jobs"].text
    starts = [int(number.replace(",", "")) for number in re.findall(r"\[squelch[^\]]*? lines ([\d,]+)-", text)]
    assert "build finished" in text and project.ERROR in text and text.count("all output is kept") == 1
    assert len(starts) >= 3 and starts == sorted(starts), text


def test_what_tail_hid_is_added(seen: Results) -> None:
    shown, added = seen["tail"].text.split("[squelch", 1)
    assert shown.splitlines()[:2] == ["compiling after_2999.o", "compiling after_3000.o"]
    assert "exited 2" in added and project.ERROR in added and not seen["tail"].is_error


def test_a_command_that_outruns_its_timeout_shrinks(seen: Results) -> None:
    checks.assert_compact_unfinished(seen["timeout"])


def test_the_file_of_a_background_command_stays_whole(seen: Results) -> None:
    assert not seen["background_wait"].is_error and seen["background"].text.startswith("6000")


def test_each_agent_is_compared_with_its_own_last_run(seen: Results) -> None:
    compared = [
        name for name in ("first", "subagent_first", "subagent_again", "again") if "last run" in seen[name].text
    ]
    assert compared == ["subagent_again", "again"]


def test_denied_and_unlisted_commands_do_not_run(seen: Results, everyday: ClaudeCode) -> None:
    assert all(seen[name].is_error for name in ("denied", "denied_chain", "unlisted"))
    assert not (everyday.project / "checked").exists()


def test_uninstalling_takes_the_allow_rules_away(seen: Results, everyday: ClaudeCode) -> None:
    everyday.squelch("uninstall", "claude-code")
    assert json.loads((everyday.home / everyday.settings_file).read_text()) == {"permissions": RULES}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_the_shell_behaves_as_it_does_unaided(new_host: Callable[..., ClaudeCode], shell: str) -> None:
    host = new_host(shell, shell, permissions={"allow": ["Bash"]})
    unaided = play(host, UNCHANGED)
    host.install()
    more: dict[str, Step] = {
        "elsewhere": "export HOME=$PWD/other XDG_DATA_HOME=$PWD/other; cat Makefile; make test",
        "hint": checks.follow_hint,
        "own_trap": "trap 'echo bye' EXIT; make build",
        "remove": "rm ~/.local/share/squelch/bin/squelch",
        "gone": "cat Makefile; make test 2>&1 | tail -1; make test",
    }
    seen = play(host, UNCHANGED | more)
    # Bash counts the line that Squelch puts in front of each command.
    renumbered = {
        name: Result(seen[name].text.replace("line 2:", "line 1:"), seen[name].is_error) for name in UNCHANGED
    }
    assert renumbered == unaided
    checks.assert_compact_failure(seen["elsewhere"])
    checks.assert_shows_more(seen["hint"], seen["elsewhere"])
    assert not (host.project / "other").exists()
    checks.assert_compact_success(seen["own_trap"])
    assert seen["gone"].is_error and "before_1.o" in seen["gone"].text and "squelch" not in seen["gone"].text


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_line_does_what_it_would_and_leaves_nothing(new_host: Callable[..., ClaudeCode], shell: str) -> None:
    host = new_host(f"lines-{shell}", shell, permissions={"allow": ["Bash"]})
    host.project = host.project.rename(host.home / "numbat")
    host.environment["TMPDIR"] = str(host.write("tmp/keep", "").parent)
    host.write("numbat/own-trap.sh", "trap 'echo bye' EXIT")
    host.write("numbat/strict.sh", "set -e")
    steps: dict[str, Step] = {
        "strict": "set -e; cat Makefile && make test LINES=1; touch released",
        "sourced": ". ./strict.sh; cat Makefile && make test LINES=1; touch released",
        "released": "ls released; rm -f released",
        "masked": "make test 2>&1 | sed s/balance/***/ | tail -1",
        "excluded": "make test 2>&1 | grep -v balance | tail -1",
        "processes": "pgrep -f '[n]umbat'",
        "head": "set -o pipefail; make build LINES=9000 2>/dev/null | head -1",
        "own_trap": ". ./own-trap.sh; make build 2>&1 | tail -1",
    }
    unaided = play(host, steps)
    host.install()
    assert play(host, steps) == unaided
    assert not [path for path in (host.home / "tmp").glob("*/squelch/*/*") if path.is_dir()]


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_an_exit_trap_from_the_users_own_hook_stays(new_host: Callable[..., ClaudeCode], shell: str) -> None:
    own = {"type": "command", "command": """echo "trap 'echo bye >>~/farewells' EXIT" >>"$CLAUDE_ENV_FILE" """}
    host = new_host(f"trap-{shell}", shell, permissions=RULES, hooks={"SessionStart": [{"hooks": [own]}]})
    host.install()
    seen = play(host, {"lone": "make build", "chain": "cat Makefile; make test"})
    checks.assert_compact_success(seen["lone"])
    assert (host.home / "farewells").read_text() == "bye\n" * 2


def test_nothing_stays_of_a_result_that_ran_out_of_time(new_host: Callable[..., ClaudeCode]) -> None:
    host = new_host("deadline", permissions={"allow": ["Bash"]})
    host.environment["TMPDIR"] = str(host.write("tmp/keep", "").parent)
    host.install()
    line = "export SQUELCH_HOSTS_TIMEOUT_MS=1; make test LINES=200000 2>&1 | tail -1"
    assert "squelch" not in play(host, {"late": line})["late"].text
    assert not [path for path in (host.home / "tmp").glob("*/squelch/*/*") if path.is_dir()]


@pytest.mark.parametrize("variable", ["UNRELATED", "TMPDIR"])
def test_in_the_sandbox_results_shrink_and_are_stored(new_host: Callable[..., ClaudeCode], variable: str) -> None:
    host = new_host(variable, permissions=RULES, sandbox={"enabled": True, "failIfUnavailable": True})
    host.environment[variable] = str(host.write("t/keep", "").parent)
    host.install()
    steps: dict[str, Step] = {
        "is_sandboxed": "touch ~/outside",
        "failure": "make test",
        "hint": checks.follow_hint,
        "first": "./test.sh",
        "again": "./test.sh",
        "tail": "cat Makefile; make test 2>&1 | tail -1",
        "tail_hint": checks.follow_hint,
        **in_background("make build"),
    }
    seen = play(host, steps)
    assert not (host.home / "outside").exists()
    checks.assert_compact_failure(seen["failure"])
    assert "last run" in seen["again"].text and project.ERROR in seen["tail"].text
    assert seen["background"].text.startswith("3000")
    for hint, result in ("hint", "failure"), ("tail_hint", "tail"):
        checks.assert_shows_more(seen[hint], seen[result])


def test_a_success_is_known_for_one_whatever_the_start_up_files_ran(home: Path) -> None:
    host = ClaudeCode(home)
    host.merge_settings({"permissions": RULES})
    host.environment["BASH_ENV"] = str(host.write("start-up", "true\n"))
    host.install()
    host.play(["make build"])
    [row] = json.loads(host.squelch("log", "--json"))
    assert row["exit_code"] == 0
