"""The loop guard in the real Hermes."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from conftest import Profile

SENTENCE = "The deploy is still running."
LOOP = f"{SENTENCE}\n" * 40
DUMP = "INSERT INTO hits (page, n) VALUES ('/', 0);\n" * 40

Played = tuple[Profile, dict[str, Any]]


@pytest.fixture(scope="module")
def unattended(new_profile: Callable[[], Profile]) -> Played:
    """One conversation with nobody at the gate."""
    profile = new_profile().install()
    files = {"loop.txt": LOOP, "dump.sql": DUMP}
    calls = [("write_file", {"path": str(profile.work / name), "content": text}) for name, text in files.items()]
    calls.append(("terminal", {"command": "git status >> ran.txt\n" * 30}))
    return profile, profile.run(calls, final_text="Here is the state.\n" + f"{SENTENCE}\n" * 14)


def test_an_unanswered_loop_does_not_reach_the_disk(unattended: Played) -> None:
    profile, seen = unattended
    assert not (profile.work / "loop.txt").exists()
    assert not (profile.work / "ran.txt").exists()
    assert "BLOCKED" in seen["tool_results"][0]


def test_a_repeated_sql_dump_runs_with_no_prompt(unattended: Played) -> None:
    assert (unattended[0].work / "dump.sql").read_text() == DUMP


def test_a_looping_answer_keeps_one_copy(unattended: Played) -> None:
    assert f"Here is the state.\n{SENTENCE}\n[squelch: removed a repetition loop" in unattended[1]["stdout"]


def test_incidents_say_which_hook_acted(unattended: Played) -> None:
    profile, _ = unattended
    listed = profile.command(profile.squelch, "guard", "incidents", "--json", "--hermes-home", profile.home)
    records = [record for record in json.loads(listed.stdout)["incidents"] if record["action"] != "observed"]
    assert [(record["action"], record.get("tool")) for record in reversed(records)] == [
        ("asked", "write_file"),
        ("asked", "terminal"),
        ("replaced", None),
    ]


def test_the_human_decides(profile: Profile) -> None:
    plan = json.dumps({"content": LOOP, "answers": ["deny", "error", "once", "always", "deny"]})
    probe = Path(__file__).with_name("guard_probe.py")
    offline = {"AWS_EC2_METADATA_DISABLED": "true", "TIRITH_ENABLED": "false"}
    done = profile.command(profile.python, probe, stdin=plan, HERMES_INTERACTIVE="1", **offline)
    assert done.returncode == 0, done.stderr
    attempts = json.loads(done.stdout.splitlines()[-1])
    assert [attempt["written"] for attempt in attempts] == [False, False, True, True, True]
    assert [len(attempt["prompts"]) for attempt in attempts] == [1, 1, 1, 1, 0]
    assert "repeats 40 times" in attempts[0]["prompts"][0]
    assert SENTENCE in attempts[0]["prompts"][0]
