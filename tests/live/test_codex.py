"""Squelch in the real Codex: each assertion is about what the model was sent."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import checks
import project
import pytest
from drivers.codex import Codex, OldestCodex
from scripted_model import SUBAGENT_PROMPT, Call, Result, Step

SANDBOX = ["--sandbox", "workspace-write"]
# The one model of Codex's catalogue that calls the shell without a script.
DIRECT = ["--model", "gpt-5.5"]
RULES = """\
prefix_rule(pattern = ["make", "check"], decision = "forbidden")
prefix_rule(pattern = ["touch", "asked"], decision = "prompt")
prefix_rule(pattern = ["make", "outside"], decision = "allow")
"""


@pytest.fixture
def host(home: Path) -> Iterator[Codex]:
    host = Codex(home)
    yield host
    shutil.rmtree(host.sandbox_folder(), ignore_errors=True)


def test_the_default_model_in_the_sandbox(host: Codex) -> None:
    host.trusts_hooks = False
    host.install()
    failed, inspected, built, read, moved, moved_inspected, zsh, terminal, nested, hung, serving = host.play(
        [
            "make test",
            checks.follow_hint,
            "make build",
            "cat steps.py",
            "export HOME=/tmp XDG_DATA_HOME=/tmp/none; make test LINES=2000",
            checks.follow_hint,
            host.script(cmd="make test LINES=3001", shell="zsh"),
            host.script(cmd="test -t 1 && seq -f 'compiling unit_%g.o' 600", tty=True),
            host.script(cmd="bash -c 'make build' | wc -l", shell="sh"),
            host.script(cmd="make hang", yield_time_ms=5000),
            host.script(cmd="echo listening; sleep 60", yield_time_ms=2000),
        ],
        SANDBOX,
    ).results
    for result in failed, moved, zsh:
        checks.assert_compact_failure(result)
    checks.assert_shows_more(inspected, failed)
    checks.assert_shows_more(moved_inspected, moved)
    checks.assert_compact_success(built)
    checks.assert_compact_unfinished(hung)
    assert output(read) == project.SOURCE
    assert len(checks.OBJECT_FILE.findall(terminal.text)) == 600
    assert output(nested) == "3001\n"
    assert output(serving) == "listening\n"
    evidence = re.findall(r"ev_\w+", failed.text)[0]
    assert project.ERROR in host.squelch("inspect", evidence, "3000", "3002")
    assert "codex" in host.squelch("stats", "--json")
    host.assert_healthy()


@pytest.mark.slow
@pytest.mark.parametrize("flags", [SANDBOX, [*SANDBOX, *DIRECT]], ids=["script", "direct"])
def test_the_oldest_codex(home: Path, flags: list[str]) -> None:
    host = OldestCodex(home)
    host.calls_directly = flags != SANDBOX
    host.install()
    failed, inspected, chained = host.play(["make test", checks.follow_hint, checks.RECORDED[0]], flags).results
    host.assert_healthy()
    shutil.rmtree(host.sandbox_folder())
    checks.assert_compact_failure(failed)
    checks.assert_shows_more(inspected, failed)
    assert "def step_85()" in chained.text and project.ERROR in chained.text and chained.text.count("inspect") == 1


def test_doctor_finds_a_route_that_only_a_flag_has_killed(host: Codex) -> None:
    host.install()
    host.play(["make build LINES=1000"])
    host.assert_healthy()
    host.play(["make test"], [*SANDBOX, "--config", "features.shell_snapshot_v2=true"])
    assert "the route is dead" in host.squelch("doctor", status=1)


def test_a_model_outside_the_catalogue_is_helped_from_its_own_limit_on(host: Codex) -> None:
    host.calls_directly, host.trusts_hooks = True, False
    host.install()
    (failed,) = host.play(["make test LINES=400"], ["--model", "another"]).results
    checks.assert_compact_failure(failed)


def test_chains_pipes_and_polls(host: Codex) -> None:
    host.install()
    chained, piped, inspected, started, polled = host.play(
        [
            "cat steps.py && make test",
            "make test 2>&1 | tail -3",
            checks.follow_hint,
            host.script(cmd="sleep 1; make test", yield_time_ms=250),
            lambda results: host.script(
                "write_stdin", session_id=reply(results[-1])["session_id"], yield_time_ms=30000
            ),
        ],
        SANDBOX,
    ).results
    assert output(chained).startswith(project.SOURCE)
    assert project.ERROR in output(chained)
    assert len(output(chained)) < len(project.SOURCE) + checks.MAX_CHARS
    assert output(piped).startswith("compiling after_2999.o\ncompiling after_3000.o\nmake: ***")
    assert project.ERROR in output(piped)
    assert reply(piped)["exit_code"] == 0
    checks.assert_shows_more(inspected, piped)
    assert output(started) == ""
    checks.assert_compact_failure(polled)


def test_each_look_gets_what_was_printed_and_an_interrupt_loses_nothing(host: Codex) -> None:
    log = "".join(f"loading plugin number {number}\n" for number in range(80))
    host.write("project/log", log)
    host.write(
        "project/serve", "cat log; echo port 4711; until [ -e go ]; do sleep 0.1; done; cat log; touch went; sleep 60"
    )
    host.install()

    def poll(**more: object) -> Step:
        return lambda results: host.script("write_stdin", session_id=reply(results[0])["session_id"], **more)

    steps = [
        host.script(cmd="sh serve", yield_time_ms=2000),
        poll(),
        "touch go; until [ -e went ]; do sleep 0.1; done",
        poll(chars="\x03"),
    ]
    started, polled, _, interrupted = map(output, host.play(steps, SANDBOX).results)
    assert (started, polled) == (log + "port 4711\n", "")
    assert interrupted.startswith(log)


def test_a_long_run_has_one_record_and_one_numbering(host: Codex) -> None:
    host.write("project/test.sh", "make -s build; sleep 5; make -s build; sleep 5; make test")
    host.install()
    (result,) = host.play([host.script(cmd="sh test.sh", yield_time_ms=30000)], SANDBOX).results
    checks.assert_compact_failure(result)
    (record,) = set(re.findall(r"ev_\w+", result.text))
    assert project.ERROR in host.squelch("inspect", record, "9003", "9003")
    assert len(re.findall(r"ev_\w+", host.squelch("artifacts", "list"))) == 1


def test_a_search_of_the_processes_and_an_empty_binary_change_no_status(host: Codex) -> None:
    host.install()
    binary = "~/.local/share/squelch/bin/squelch"
    steps = [
        "make build LINES=1 && cat Makefile && pgrep -f absent-process",
        f"unlink {binary}; install /dev/null {binary}",
        "make test LINES=1",
    ]
    searched, _, failed = map(reply, host.play(steps, ["--sandbox", "danger-full-access"]).results)
    assert (searched["exit_code"], failed["exit_code"]) == (1, 2) and project.ERROR in str(failed["output"])


def test_verdicts_stay_also_from_a_folder_outside_the_project(host: Codex) -> None:
    host.write(".codex/config.toml", f'[projects."{host.project}"]\ntrust_level = "trusted"\n')
    host.write("project/.codex/rules/team.rules", RULES)
    other = host.write("other/Makefile", "check:\n\ttouch $(HOME)/project/checked\noutside:\n\ttouch made\n").parent
    host.install()
    forbidden, _, _, _, _ = host.play(
        [
            "make check",
            host.script(cmd="make check", workdir=str(other)),
            "touch asked",
            "touch ../escaped",
            host.script(cmd="make outside", workdir=str(other)),
        ],
        SANDBOX,
    ).results
    assert "rejected" in forbidden.text.lower()
    checks.assert_none_exists(host.project, "checked", "asked", "../escaped")
    # An allowed command runs outside the sandbox.
    assert (other / "made").exists()


def test_a_read_only_sandbox_cuts_only_what_codex_would(host: Codex) -> None:
    host.install()
    failed, built, piped = host.play(["make test", "make build LINES=1000", "make test 2>&1 | tail -3"]).results
    checks.assert_compact_failure(failed)
    assert "inspect" not in failed.text
    assert len(checks.OBJECT_FILE.findall(built.text)) == 1000
    assert project.ERROR in piped.text


@pytest.mark.parametrize("sandbox", ["read-only", "danger-full-access"])
def test_direct_tools_are_cut_once_by_the_shell_or_the_hook(host: Codex, sandbox: str) -> None:
    host.calls_directly = True
    host.install()
    steps = ["make test", "make build LINES=1000", checks.follow_hint]
    failed, built, inspected = host.play(steps, [*DIRECT, "--sandbox", sandbox]).results
    checks.assert_compact_failure(failed)
    checks.assert_compact_success(built)
    checks.assert_shows_more(inspected, built)
    assert built.text.count("inspect") == 1


def test_a_subagent_and_the_users_own_start_up_files(host: Codex) -> None:
    host.environment["BASH_ENV"] = str(host.write("my env", "mine() { echo from bash; }\n"))
    host.write(".zshenv", "mine() { echo from zsh; }\n")
    host.install()
    spawn = Call("collaboration.spawn_agent", {"task_name": "tests", "message": SUBAGENT_PROMPT, "fork_turns": "none"})
    steps = ["mine", host.script(cmd="mine", shell="zsh"), spawn, Call("collaboration.wait_agent", {})]
    run = host.play(steps, SANDBOX, subagent=["make test", checks.follow_hint])
    assert [output(result) for result in run.results[:2]] == ["from bash\n", "from zsh\n"]
    failed, inspected = run.subagent_results
    checks.assert_compact_failure(failed)
    checks.assert_shows_more(inspected, failed)


def test_a_moved_home_without_a_snapshot_and_then_without_the_binary(host: Codex) -> None:
    first = Codex(host.home / "first")
    first.install()
    for name in ".codex", ".local":
        (first.home / name).rename(host.home / name)
    host.write(".profile", "mine() { echo from the profile; }\n")
    remove = "unlink ~/.local/share/squelch/bin/squelch"
    flags = ["--sandbox", "danger-full-access", "--config", "features.shell_snapshot=false"]
    failed, own, _, built = host.play(["make test", "mine", remove, "make build LINES=1000"], flags).results
    checks.assert_compact_failure(failed)
    assert output(own) == "from the profile\n"
    assert len(checks.OBJECT_FILE.findall(built.text)) == 1000


def reply(result: Result) -> dict[str, object]:
    """What the script's call returned."""
    return dict(json.loads(result.text[result.text.index("{") :]))


def output(result: Result) -> str:
    return str(reply(result)["output"])
