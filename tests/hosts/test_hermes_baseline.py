"""What `squelch stats` books is what a real Hermes sends, with Squelch and without."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

import pytest
from conftest import Profile
from hermes_drive import parse_result

MAKEFILE = "build:\n\t@seq -f 'compiling unit_%g.o' $(LINES)\n"
# Under Hermes' limit and over it, and a result that is over it too.
COMMANDS = ["make build LINES=1000", "make build LINES=9000", "seq 30000 > big.txt; cat big.txt; make build LINES=900"]


def test_both_sides_are_what_the_model_gets(new_profile: Callable[[], Profile]) -> None:
    plain, aided = new_profile(), new_profile().install()
    calls: list[Any] = [("terminal", {"command": command}) for command in COMMANDS]
    sent = []
    for profile in plain, aided:
        (profile.work / "Makefile").write_text(MAKEFILE)
        results = profile.run(calls, {"SQUELCH_HERMES_TIMEOUT_MS": "25000"})["tool_results"]
        sent.append(sum(len(parse_result(result)["output"]) for result in results))
    seen = json.loads(aided.command(aided.squelch, "stats", "--json").stdout)["seen"]
    assert [seen["baseline_chars"], seen["result_chars"]] == pytest.approx(sent, rel=0.01)

    given = json.loads(aided.command(aided.squelch, "replay", "--json").stdout)["given"]["results"]
    assert {cut["command"] for cut in given if cut["original_chars"]} >= set(COMMANDS[:2])
