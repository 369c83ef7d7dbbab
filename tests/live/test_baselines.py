"""What `squelch stats` books is what each host sends, with Squelch and without."""

from __future__ import annotations

import json
from pathlib import Path

import checks
import pytest
from drivers.claude_code import ClaudeCode
from drivers.codex import Codex
from drivers.copilot import Copilot
from drivers.gemini import Gemini
from drivers.host import Host
from drivers.kilo import Kilo
from drivers.openclaw import OpenClaw
from drivers.opencode import OpenCode
from drivers.pi import Pi
from scripted_model import Call, Json, Result, Step

HOSTS = [
    (ClaudeCode, ["--allowedTools", "Bash"]),
    (Codex, ["--sandbox", "danger-full-access"]),
    (Copilot, ["--allow-all-tools"]),
    (Gemini, ["--yolo"]),
    (OpenCode, []),
    (Pi, []),
    pytest.param(Kilo, ["--auto"], marks=pytest.mark.slow),
    pytest.param(OpenClaw, [], marks=pytest.mark.slow),
]
# Successes and failures on both sides of each host's limit, a result that is over it too, and one that grows.
COMMANDS = [
    "make build LINES=1000",
    "make build LINES=6000",
    "make test LINES=300",
    "cat big.txt; make build",
    "make test 2>&1 | tail -3",
    "make test",
]


def is_near(booked: int, result: Result) -> bool:
    """A host's own lines around an output are not booked, nor is Codex's escaping of line ends."""
    return abs(booked - len(result.text)) <= 200 + len(result.text) * 0.08


@pytest.mark.parametrize(("kind", "flags"), HOSTS)
def test_both_sides_are_what_the_model_gets(home: Path, kind: type[Host], flags: list[str]) -> None:
    plain, aided = kind(home / "plain"), kind(home / "aided")
    for host in plain, aided:
        (host.project / "big.txt").write_text("".join(f"line {n} of a big file\n" for n in range(4000)))
    calls: list[str | Call] = [*COMMANDS]
    if isinstance(plain, Codex):
        calls.insert(0, plain.script(cmd="make build", max_output_tokens=2000))
    aided.install()
    totals: dict[int, Json] = {}

    def after_counting(call: str | Call | None) -> Step:
        def step(results: list[Result]) -> str | Call:
            totals[len(results)] = json.loads(aided.squelch("stats", "--json"))["seen"]
            return call or checks.follow_hint(results)

        return step

    unaided = plain.play(calls, flags).results
    *results, read_back = aided.play([after_counting(call) for call in [*calls, None]], flags).results
    uneven = []
    for index, (without, with_squelch) in enumerate(zip(unaided, results, strict=True)):
        baseline, result = (totals[index + 1][key] - totals[index][key] for key in ("baseline_chars", "result_chars"))
        assert is_near(result, with_squelch), (result, with_squelch)
        # How much OpenCode keeps of an output that it cuts depends on how that arrived, so two runs may differ.
        if issubclass(kind, OpenCode) and "output truncated" in without.text:
            uneven.append(is_near(baseline, without))
        else:
            assert is_near(baseline, without), (baseline, without)
    assert not issubclass(kind, OpenCode) or any(uneven)

    aided.squelch("cat", "last")
    stats = json.loads(aided.squelch("stats", "--json"))
    assert is_near(stats["seen"]["read_back_chars"], read_back)
    assert stats["seen"]["baseline_chars"] == totals[len(calls)]["baseline_chars"]
    assert stats["evidence"]["retrievals"] == {"inspect": 1}
    assert list(stats["projects"]) == ["~/project"]

    given = json.loads(aided.squelch("replay", "--json"))["given"]["results"]
    assert [(cut["command"], cut["original_chars"] > 130_000) for cut in given if cut["read_back"]] == [
        ("make test", True)
    ]
