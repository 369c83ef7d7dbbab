"""Compaction, evidence and recording in a real Hermes, driven by a scripted model.

A run takes seconds to start, so each one plays many calls, and the tests read its results by name.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

import pytest
from conftest import Profile
from hermes_drive import parse_result

ERROR = "error: cannot open the ledger: permission denied"
TOKEN = "ghp_" + "a1B2c3" * 6
BUILD = f"""import sys
lines = int(sys.argv[1])
for n in range(1, lines + 1):
    print({ERROR!r} if n == lines // 2 else f"step {{n:07}} of the long and dull build is all done")
print("pushed with " + {TOKEN[:4]!r} + {TOKEN[4:]!r})
sys.exit(3)
"""
MAKEFILE = """test:
\t@python3 build.py 100000
small:
\t@python3 build.py 600
slow:
\t@python3 build.py 4000; sleep 600
check:
\t@python3 build.py 3000
env:
\t@echo "$$GREETING from $$(basename $$PWD)"
deploy:
\t@touch deployed
listed:
\t@python3 build.py 4000
"""
SUITE = """#!/bin/sh
echo 'running 902 tests'; seq -f 'test cart::adds_%g ... ok' 900; seq -f 'test cart::total_%g ... FAILED' 2
echo 'test result: FAILED. 900 passed; 2 failed; 0 ignored'; exit 1
"""
CONFIG = {
    "approvals": {"deny": ["make deploy*"], "single_query_mode": "approve"},
    "command_allowlist": ["make listed"],
    # The ledger of test runs is kept only while this is on.
    "agent": {"verify_on_stop": True},
}
# A debug build on a busy machine must not run into the deadlines.
PATIENT = {"SQUELCH_HERMES_TIMEOUT_MS": "25000", "RTK_HERMES_TIMEOUT_MS": "25000"}
BINARY = "plugin-data/squelch/bin/squelch"
EMPTY_BINARY = f"mv {BINARY} whole && install /dev/null {BINARY} && cd -"
RESTORE_BINARY = f"mv whole {BINARY} && cd -"

Results = dict[str, Any]


def terminal(command: str, **more: Any) -> tuple[str, dict[str, Any]]:
    return "terminal", {"command": command, **more}


EXACT_CALLS = {
    "cat": terminal("cat notes.log"),
    "diff": terminal("git diff"),
    "read": ("read_file", {"path": "notes.log"}),
    "denied": terminal("make deploy"),
    "denied_chain": terminal("make deploy; cat notes.log"),
    "small_chain": terminal('cat notes.log; echo "[$BASH_ENV] $SHLVL"; make -s env; absent; grep -c zzz notes.log'),
}
NOISY_CALLS = {"small": terminal("make small")}


def make_project(profile: Profile) -> Profile:
    notes = profile.work / "notes.log"
    (profile.work / "build.py").write_text(BUILD)
    (profile.work / "job.py").write_text(BUILD)
    (profile.work / "test.sh").write_text(SUITE)
    (profile.work / "Makefile").write_text(MAKEFILE)
    (profile.work / "sub").mkdir()
    notes.write_text("".join(f"old line {n} of the notes\n" for n in range(400)))
    for argv in (["git", "init", "-q"], ["git", "add", "."]):
        profile.command(*argv).check_returncode()
    notes.write_text("".join(f"error: new line {n} of the notes\n" for n in range(400)))
    return profile


def play(profile: Profile, calls: dict[str, Any], env: dict[str, str] | None = None) -> Results:
    seen = profile.run(list(calls.values()), PATIENT | (env or {}), config=CONFIG, quiet=False)
    (profile.home / "screen").write_text(seen["stdout"])
    assert not seen["outbound"]
    return dict(zip(calls, seen["tool_results"], strict=True))


def hinted_call(result: str) -> tuple[str, dict[str, Any]]:
    """The call that a result's hint spells out, read as a model would read it."""
    hint = parse_result(result)["output"].splitlines()[-1]
    call = re.search(r"(\w+)\((.*)\)", hint)
    assert call, hint
    return call[1], json.loads("{" + re.sub(r"(\w+)=", r'"\1":', call[2]) + "}")


@pytest.fixture(scope="module")
def plain(new_profile: Callable[[], Profile]) -> Results:
    """What the model gets without the plugin."""
    return play(make_project(new_profile()), EXACT_CALLS | NOISY_CALLS)


@pytest.fixture(scope="module")
def installed(new_profile: Callable[[], Profile]) -> Profile:
    return make_project(new_profile().install())


@pytest.fixture(scope="module")
def seen(installed: Profile) -> Results:
    """What the model gets with the plugin's default settings."""
    script = "from hermes_tools import terminal\nprint(terminal('make small')['output'].count('\\n'))"
    calls = {
        "five_mb": terminal("make test"),
        "hint": lambda results: hinted_call(results[0]),
        **EXACT_CALLS,
        "unlisted": terminal("python3 job.py 4000"),
        "first": terminal("sh test.sh"),
        "again": terminal("sh test.sh"),
        "allowed": terminal("make listed"),
        "timeout": terminal("make slow", timeout=5),
        "chain": terminal("cat >edited <<'EOF'\nnew\nEOF\ncat notes.log && make check"),
        "two_jobs": terminal("make check; make small"),
        "tail": terminal("make check 2>&1 | tail -3"),
        "tail_hint": lambda results: hinted_call(results[-1]),
        "nested": ("execute_code", {"code": script}),
        "state": terminal("cd sub && GREETING=hello make -s -f ../Makefile env 2>&1"),
        "state_after": terminal('echo "[$GREETING] $(basename "$PWD")"; cd ..'),
        "function": terminal("make() { echo mine; }; make test"),
        "named_pipes": terminal(f"make check | tail -1 | grep -q .; find '{installed.home}' -type p; make -s env"),
        "masked": terminal("make check 2>&1 | sed 's/the ledger/***/' | tail -1"),
        "emptied": terminal(f"cd '{installed.home}' && {EMPTY_BINARY}"),
        "without_binary": terminal("cat Makefile; make small 2>&1 | tail -2"),
        "restored": terminal(f"cd '{installed.home}' && {RESTORE_BINARY}"),
    }
    return play(installed, calls)


def test_an_error_in_the_middle_of_5_mb_reaches_the_model(seen: Results) -> None:
    result = parse_result(seen["five_mb"])
    assert ERROR in result["output"] and len(result["output"]) <= 4000
    assert result["exit_code"] == 2 and "exit 2" in result["output"]


@pytest.mark.parametrize(("hint", "result"), [("hint", "five_mb"), ("tail_hint", "tail")])
def test_following_the_hint_gives_lines_that_were_cut(seen: Results, hint: str, result: str) -> None:
    read, shown = (set(re.findall(r"step \d+", seen[name])) for name in (hint, result))
    assert len(read - shown) >= 20, seen[hint]


def test_a_recording_has_no_named_pipe_and_leaves_no_copy(seen: Results, installed: Profile) -> None:
    assert parse_result(seen["named_pipes"])["output"].endswith("Error 3\n from work")
    assert not [path for path in (installed.data / "recordings").iterdir() if path.is_dir()]


def test_nothing_is_added_behind_a_filter_that_masks(seen: Results) -> None:
    assert "ledger" not in seen["masked"] and "squelch" not in seen["masked"]


def test_with_an_empty_binary_a_line_runs_as_typed(seen: Results) -> None:
    assert [parse_result(seen[name])["exit_code"] for name in ("emptied", "restored")] == [0, 0]
    output = parse_result(seen["without_binary"])["output"]
    assert output.startswith(MAKEFILE + "pushed with") and output.endswith("Error 3")


def test_a_recorded_test_run_still_counts_as_verification(seen: Results) -> None:
    evidence = parse_result(seen["five_mb"])["verification_evidence"]
    assert (evidence["canonical_command"], evidence["status"]) == ("make test", "failed")


def test_no_secret_is_shown_or_stored(seen: Results, installed: Profile) -> None:
    assert not [name for name, result in seen.items() if TOKEN in result]
    found = installed.command(installed.squelch, "--hermes-home", installed.home, "search", "pushed with").stdout
    assert "pushed with" in found and TOKEN not in found


@pytest.mark.parametrize("name", EXACT_CALLS)
def test_exact_results_equal_those_without_the_plugin(seen: Results, plain: Results, name: str) -> None:
    assert seen[name] == plain[name]
    assert name.startswith("denied") or len(plain[name]) > 10_000


def test_a_command_on_the_deny_list_stays_denied(seen: Results, installed: Profile) -> None:
    assert parse_result(seen["denied"])["status"] == "blocked"
    assert not (installed.work / "deployed").exists()


def test_a_person_sees_the_command_as_the_model_typed_it(seen: Results, installed: Profile) -> None:
    screen = (installed.home / "screen").read_text()
    assert " make test  " in screen and "case $(" not in screen and "__squelch" not in screen, screen


def test_a_command_on_the_allow_list_is_recorded_too(seen: Results) -> None:
    assert ERROR in parse_result(seen["allowed"])["output"]


def test_a_chain_keeps_its_read_whole_and_has_its_test_run_compacted(seen: Results, installed: Profile) -> None:
    notes, output = (installed.work / "notes.log").read_text(), parse_result(seen["chain"])["output"]
    assert output.startswith(notes) and ERROR in output and len(output) < len(notes) + 4000


def test_two_jobs_have_one_numbering_and_one_record(seen: Results) -> None:
    output = parse_result(seen["two_jobs"])["output"]
    starts = [int(number.replace(",", "")) for number in re.findall(r"\[squelch[^\]]*? lines ([\d,]+)-", output)]
    assert output.count(ERROR) == 2 and len(starts) >= 4 and starts == sorted(starts), output
    assert output.count("all output is kept") == 1


def test_a_second_run_is_compared_with_the_first(seen: Results) -> None:
    assert "last run" not in seen["first"] and "0 fixed, 0 new, 2 still failing" in seen["again"]


def test_what_tail_hid_is_added(seen: Results) -> None:
    result = parse_result(seen["tail"])
    shown, added = result["output"].split("[squelch", 1)
    assert result["exit_code"] == 0 and len(shown.splitlines()) == 3
    assert "exited 2" in added and ERROR in added


def test_an_unrecorded_command_gets_its_middle_from_the_spill_file_or_is_said_to_lack_it(seen: Results) -> None:
    result = parse_result(seen["unlisted"])
    assert result["squelch"]["compacted"] and len(result["output"]) <= 4000
    assert (ERROR if "full_output_path" in result else "[squelch: Hermes dropped") in result["output"]
    assert ("all output is kept" in result["output"]) == ("full_output_path" in result)


def test_a_recorded_command_that_times_out_shows_what_it_printed(seen: Results) -> None:
    result = parse_result(seen["timeout"])
    assert result["exit_code"] == 124 and ERROR in result["output"] and len(result["output"]) <= 4000
    assert result["output"].endswith("[Command timed out after 5s]")


def test_a_script_gets_the_whole_result(seen: Results) -> None:
    assert parse_result(seen["nested"])["output"].strip() == "601"


def test_shell_state_and_functions_survive_a_recording(seen: Results) -> None:
    outputs = [parse_result(seen[name])["output"] for name in ("state", "state_after", "function")]
    assert outputs == ["hello from sub", "[] sub", "mine"]


def test_a_new_conversation_cannot_read_the_record_and_direct_hints_work(seen: Results, installed: Profile) -> None:
    name, arguments = hinted_call(seen["five_mb"])
    earlier = (arguments["name"], arguments["arguments"]) if name == "tool_call" else (name, arguments)
    calls = [earlier, terminal("make small"), lambda results: hinted_call(results[1])]
    run = installed.run(calls, PATIENT, config={"tools": {"tool_search": {"enabled": "off"}}})
    refused, compacted, followed = run["tool_results"]
    assert {"squelch_inspect", "squelch_search", "squelch_status"} <= set(run["tool_names"])
    assert "error" in parse_result(refused) and ERROR not in refused
    assert hinted_call(compacted)[0] == "squelch_inspect" and followed.count("| step ") >= 10


@pytest.mark.parametrize("body", [None, "read event; kill -SEGV $$", "exec sleep 600"], ids=["gone", "crash", "hang"])
def test_a_broken_binary_leaves_every_result_as_it_was(profile: Profile, plain: Results, body: str | None) -> None:
    binary = make_project(profile).data / "bin" / "squelch"
    started = profile.work.parent / "started"
    binary.unlink()
    if body:
        binary.write_text(f"#!/bin/sh\ntouch '{started}'\n{body}\n")
        binary.chmod(0o755)
    # No other copy may stand in for the one that is gone.
    env = {"SQUELCH_BIN": str(binary), "SQUELCH_HERMES_TIMEOUT_MS": "1000"}
    assert play(profile, EXACT_CALLS | NOISY_CALLS, env) == plain
    assert started.exists() == bool(body)


def test_hermes_validates_the_plugin_where_it_can(installed: Profile) -> None:
    done = installed.command(installed.hermes, "plugins", "validate", installed.home / "plugins" / "squelch")
    if "invalid choice: 'validate'" in done.stderr:
        assert "squelch" in installed.command(installed.hermes, "plugins", "list").stdout
    else:
        assert done.returncode == 0 and "did not register" not in done.stdout, done.stdout + done.stderr
