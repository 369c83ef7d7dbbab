"""Scripts in the real Codex: one that works with an output gets all of it, and one that prints it gets it compacted."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import checks
import project
import pytest
from drivers.codex import Codex
from scripted_model import SUBAGENT_PROMPT, Call, Result

SANDBOX = ["--sandbox", "workspace-write"]
BUILD = "make build LINES=900"
BUILD_LOG = "".join(f"compiling unit_{number}.o\n" for number in range(1, 901)) + "build finished\n"
# Makes a script return to the model while it runs on.
YIELD = '// @exec: {"yield_time_ms": 200}\n'


@pytest.fixture
def host(home: Path) -> Iterator[Codex]:
    host = Codex(home)
    host.install()
    yield host
    shutil.rmtree(host.sandbox_folder(), ignore_errors=True)


def output_of(command: str) -> str:
    return f"(await tools.exec_command({json.dumps({'cmd': command})})).output"


def counting(command: str) -> str:
    return f'text("counted " + {output_of(command)}.trim().split("\\n").length);'


def saving(command: str, name: str) -> str:
    return f"""
        const lines = {output_of(command)}.trimEnd().split("\\n").map(line => "+" + line);
        await tools.apply_patch(["*** Begin Patch", "*** Add File: {name}", ...lines, "*** End Patch"].join("\\n"));
    """


def wait_for(result: Result) -> Call:
    cell = re.search(r"Script running with cell ID (\w+)", result.text)
    assert cell, result.text
    return Call("wait", {"cell_id": cell[1], "yield_time_ms": 60000})


def test_a_script_counts_and_saves_the_whole_output(host: Codex) -> None:
    for number in range(700):
        host.write(f"project/src/part_{number % 7}/module_{number}.py", "")
    find = "find src -type f"
    steps = [Call("exec", counting(find)), Call("exec", saving(BUILD, "build.log")), find, BUILD]
    counted, _, listed, built = host.play(steps, SANDBOX).results
    assert counted.text.endswith("counted 700")
    assert (host.project / "build.log").read_text() == BUILD_LOG
    # Printed, the same outputs are cut.
    assert "[squelch" in listed.text
    checks.assert_compact_success(built)


def test_at_lean_a_script_copies_lines_that_the_model_has_just_read(host: Codex) -> None:
    host.write(".config/squelch/config.toml", "level = 'lean'\n")
    read = "sed -n 1,150p steps.py"
    _, _, again = host.play([read, Call("exec", saving(read, "copy.py")), read], SANDBOX).results
    assert (host.project / "copy.py").read_text().splitlines() == project.SOURCE.splitlines()[:150]
    assert "[squelch" in again.text


def test_without_a_transcript_nothing_is_cut(host: Codex) -> None:
    counted, printed = host.play([Call("exec", counting(BUILD)), BUILD], [*SANDBOX, "--ephemeral"]).results
    assert counted.text.endswith("counted 901")
    assert json.dumps(BUILD_LOG) in printed.text


def test_a_script_that_yielded_is_open_until_it_ends(host: Codex) -> None:
    held = f"{YIELD}{output_of('until [ -e go ]; do sleep 0.1; done')};"
    steps = [
        Call("exec", held + counting(BUILD)),
        BUILD,
        "touch go",
        lambda results: wait_for(results[0]),
        Call("exec", f"{YIELD}{output_of('sleep 2')}; text({output_of(BUILD)});"),
        lambda results: wait_for(results[-1]),
    ]
    _, beside, _, counted, _, printed = host.play(steps, SANDBOX).results
    assert json.dumps(BUILD_LOG) in beside.text
    assert counted.text.endswith("counted 901")
    checks.assert_compact_success(printed)


def test_a_script_that_runs_several_commands_and_prints_them_is_compacted(host: Codex) -> None:
    script = """
        const replies = await Promise.all(["build", "test"].map(goal => tools.exec_command({cmd: `make ${goal}`})));
        for (const {output, exit_code} of replies) if (exit_code) text(`exit code ${exit_code}\\n${output}`);
    """
    (failed,) = host.play([Call("exec", script)], SANDBOX).results
    checks.assert_compact_failure(failed)


def test_a_subagent_is_judged_by_its_own_scripts(host: Codex) -> None:
    spawn = Call("collaboration.spawn_agent", {"task_name": "count", "message": SUBAGENT_PROMPT, "fork_turns": "none"})
    steps = [spawn, Call("collaboration.wait_agent", {})]
    counted, built = host.play(steps, SANDBOX, subagent=[Call("exec", counting(BUILD)), BUILD]).subagent_results
    assert counted.text.endswith("counted 901")
    checks.assert_compact_success(built)


def test_a_later_script_that_polls_the_command_gets_its_whole_output(host: Codex) -> None:
    def poll(results: list[Result]) -> Call:
        process = json.loads(results[0].text[results[0].text.index("{") :])["session_id"]
        return Call(
            "exec",
            f"""{output_of("touch go")};
            const reply = await tools.write_stdin({{session_id: {process}, yield_time_ms: 30000}});
            text("counted " + reply.output.trim().split("\\n").length);""",
        )

    start = host.script(cmd=f"until [ -e go ]; do sleep 0.1; done; {BUILD}", yield_time_ms=250)
    _, counted = host.play([start, poll], SANDBOX).results
    assert counted.text.endswith("counted 901")
