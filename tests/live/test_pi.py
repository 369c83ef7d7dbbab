"""Squelch in the real Pi: each assertion is about what the model was sent."""

from __future__ import annotations

from pathlib import Path

import checks
import project
import pytest
from drivers.pi import Pi
from scripted_model import Call

# Pi has no permission rules of its own, so users write them as an extension.
GATE = """\
export default (pi) =>
  pi.on("tool_call", ({ input }) => (input.command === "make check" ? { block: true, reason: "no" } : undefined));
"""


@pytest.fixture
def host(home: Path) -> Pi:
    return Pi(home)


def test_results_shrink_and_verdicts_stay(host: Pi) -> None:
    host.write(".pi/agent/extensions/verdicts.js", GATE)
    host.install()
    hang = Call("bash", {"command": "make hang", "timeout": 2})
    steps = ["make test", checks.follow_hint, "make build", "cat steps.py", "make check", hang]
    failed, inspected, built, read, _, timed_out = host.play(steps).results
    checks.assert_compact_failure(failed)
    checks.assert_shows_more(inspected, failed)
    checks.assert_compact_success(built)
    assert read.text == project.SOURCE
    checks.assert_none_exists(host.project, "checked")
    checks.assert_compact_unfinished(timed_out)
    assert failed.is_error and timed_out.is_error and "timed out after 2 seconds" in timed_out.text
    host.assert_healthy()


def test_chains_and_pipes_are_recorded(host: Pi) -> None:
    host.install()
    *recorded, variables = host.play([*checks.RECORDED, "env"]).results
    checks.assert_recorded(*recorded)
    assert "BASH_ENV" not in variables.text
    assert not [path for path in (host.home / ".local/share/squelch/recordings").iterdir() if path.is_dir()]


def test_a_chain_never_sends_more_than_the_host_would(host: Pi) -> None:
    (host.project / "big.txt").write_text("".join(f"row {number} of the table\n" for number in range(9000)))
    host.install()
    (result,) = host.play(["cat big.txt; make build"]).results
    assert len(result.text) < 55_000


def test_the_users_own_start_up_file_is_read_once_and_stays_set(host: Pi) -> None:
    own = host.environment["BASH_ENV"] = str(host.write('own " file', "echo read\n"))
    host.install()
    recorded, later = host.play(
        ["printenv BASH_ENV; make test | tail -1", "echo $BASH_ENV; env | grep -c SQUELCH"]
    ).results
    assert recorded.text.startswith(f"read\n{own}\n") and project.ERROR in recorded.text
    assert later.text.startswith(f"read\n{own}\n0\n")


def test_a_home_that_has_moved_works(host: Pi, home: Path) -> None:
    host.install()
    moved = Pi(home / "it's moved")
    for folder in ".pi", ".local":
        (home / folder).rename(moved.home / folder)
    failed, inspected = moved.play(["make test", checks.follow_hint]).results
    checks.assert_compact_failure(failed)
    checks.assert_shows_more(inspected, failed)


@pytest.mark.parametrize("program", [None, "#!/bin/sh\nexit 3\n", "#!/bin/sh\nwhile read -r _; do echo no; done\n"])
def test_the_original_arrives_when_the_binary_is_gone_or_broken(host: Pi, program: str | None) -> None:
    host.install()
    binary = host.home / ".local/share/squelch/bin/squelch"
    if program:
        binary.write_text(program)
    else:
        binary.unlink()
    for built in host.play(["make build LINES=500"] * 2).results:
        assert len(checks.OBJECT_FILE.findall(built.text)) == 500
