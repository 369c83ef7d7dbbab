"""Squelch in the real Codex: each assertion is about what the model was sent."""

from __future__ import annotations

from pathlib import Path

import checks
import pytest
from drivers.codex import Codex


@pytest.fixture
def host(home: Path) -> Codex:
    return Codex(home)


def test_wrapping_shrinks_a_failure_and_keeps_the_verdict(host: Codex) -> None:
    host.write(".codex/rules/default.rules", 'prefix_rule(pattern = ["make", "check"], decision = "forbidden")\n')
    host.install("--wrap")
    _, failed, inspected = host.play(
        ["make check", "make test", checks.follow_hint], ["--sandbox", "danger-full-access"]
    ).results
    assert not (host.project / "checked").exists()
    checks.assert_compact_failure(failed)
    checks.assert_shows_more(inspected, failed)
