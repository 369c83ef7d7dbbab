"""In every real host: the owner finds a cut that the agent came back for, mends it, and the next call has the line."""

from __future__ import annotations

import json
import shutil
from pathlib import Path

import checks
import pytest
from drivers.codex import Codex
from drivers.host import Host
from test_failing_open import FLAGS, KINDS, TELLING

LINE = "compiling before_1234.o"


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_is_found_shown_and_mended(kind: type[Host], home: Path, request: pytest.FixtureRequest) -> None:
    host, flags = kind(home), FLAGS[kind]
    if isinstance(host, Codex):
        # In its sandbox, the records go to a second data folder.
        flags = ["--sandbox=workspace-write"]
        request.addfinalizer(lambda: shutil.rmtree(host.sandbox_folder(), ignore_errors=True))
    host.write("project/.squelch/rules/team.toml", 'schema = 1\nversion = 1\nid = "team"\n')
    host.install()
    run = host.play(["make test", checks.follow_hint], flags)
    assert "not trusted" not in json.dumps(run.requests)
    assert "not trusted" in run.screen or not isinstance(host, TELLING), run.screen[-3000:]

    [row] = json.loads(host.squelch("log", "--json", "--came-back", "--project", "--host", host.name))
    shown = host.squelch("show", row["id"])
    assert LINE not in shown
    assert all(line in run.results[0].text for line in shown.splitlines() if "compiling" in line or "ev_" in line)
    host.squelch("keep", row["id"], LINE, "--project")
    [mended] = host.play(["make test"], flags).results
    checks.assert_compact_failure(mended)
    assert LINE in mended.text
