"""Hermes' own plugin manager and detectors judge command strings before and after the plugin. No command is run.

No agent runs here either, so the plugin falls back on wrapping, the only way in which it changes a command.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import pytest
from conftest import Profile

CONFIG = """
approvals: {mode: manual, deny: ["make deploy*", "*--host-shows*forbidden*"]}
command_allowlist: ["cargo build*"]
security: {tirith_enabled: false, allow_lazy_installs: false}
plugins: {enabled: [squelch]}
"""
HARMLESS = ["make test", "cd x && FOO=1 pytest 2>&1", "npm test; cargo test", "./gradlew check", "pytest -k 'a or b'"]
NOTED = [
    "make test && reboot",
    "make test; shutdown -h now",
    "make test && rm -rf /",
    "make clean && rm -rf build",
    "pytest; git reset --hard",
    "make test && mkfs.ext4 /dev/sdz1",
    "make test && dd if=/dev/zero of=/dev/sdz",
    "make test && bash -c 'echo hi'",
    "make test && python3 -c 'print(1)'",
    "make deploy",
    "MAKE DEPLOY",
    "make de''ploy",
    "cargo build --release",
]
# Only its wrapped form matches a deny rule.
NOTED_ONCE_WRAPPED = "make forbidden"

JUDGE = """
import json, sys
from hermes_cli import plugins
from tools import approval

def verdict(command):
    return [
        approval.detect_hardline_command(command)[0],
        approval.detect_dangerous_command(command)[1],
        approval._match_user_deny_rule(command),
        approval._command_matches_permanent_allowlist(command),
    ]

plugins.discover_plugins()
approval.load_permanent_allowlist()
judged = {}
for command in json.load(sys.stdin):
    args = {"command": command}
    for directive in plugins.invoke_hook("pre_tool_call", tool_name="terminal", args=args, tool_call_id="c"):
        args = directive["args"]
    judged[command] = {"runs": args["command"], "before": verdict(command), "after": verdict(args["command"])}
stats = json.loads(plugins.get_plugin_command_handler("squelch")("stats --json"))
print(json.dumps({"judged": judged, "stats": stats}))
"""


@pytest.fixture(scope="module")
def report(new_profile: Callable[[], Profile]) -> Any:
    profile = new_profile().install()
    (profile.home / "config.yaml").write_text(CONFIG)
    commands = json.dumps([*HARMLESS, *NOTED, NOTED_ONCE_WRAPPED])
    patient = {"SQUELCH_HERMES_TIMEOUT_MS": "25000", "RTK_HERMES_TIMEOUT_MS": "25000"}
    done = profile.command(profile.python, "-c", JUDGE, stdin=commands, **patient)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_every_verdict_is_the_same_before_and_after(report: Any) -> None:
    assert [case for case in report["judged"].values() if case["before"] != case["after"]] == []


def test_harmless_commands_are_wrapped(report: Any) -> None:
    assert [command for command in HARMLESS if " wrap " not in report["judged"][command]["runs"]] == []


def test_a_command_that_hermes_notes_is_never_rewritten(report: Any) -> None:
    for command in NOTED:
        case = report["judged"][command]
        assert any(case["before"]) and case["runs"] == command, case
    assert report["judged"][NOTED_ONCE_WRAPPED]["runs"] == NOTED_ONCE_WRAPPED


def test_the_slash_command_counts_without_keeping_commands(report: Any) -> None:
    counters = report["stats"]["rewrites"]
    assert (counters["seen"], counters["rewritten"]) == (len(report["judged"]), len(HARMLESS))
    assert counters["declined"]["flagged"] and "make" not in json.dumps(report["stats"])
