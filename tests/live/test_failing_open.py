"""In every real host: no secret is lost or added by a cut, and a broken settings file stops Squelch."""

from __future__ import annotations

import json
from pathlib import Path

import checks
import project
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

KEY, DROPPED = ("sb_" + f"secret_{name}7Rt1Kp5Wd9Hn2BcXv3Lm" for name in ("Q", "Z"))
MAKEFILE = f"""\
build:
\t@seq -f 'compiling first_%g.o' 1 150
\t@echo 'compiling with key {KEY}'
\t@seq -f 'compiling second_%g.o' 1 150
\t@echo 'build finished'
test:
\t@seq -f 'compiling before_%g.o' 1 3000
\t@echo "{project.ERROR} with {DROPPED}"
\t@seq -f 'compiling after_%g.o' 1 3000
\t@exit 1
"""
# With these, each host runs `make` unasked, and prints what it would show a person.
FLAGS: dict[type[Host], list[str]] = {
    ClaudeCode: ["--allowedTools=Bash(make:*)", "--output-format=stream-json", "--verbose"],
    Codex: ["--sandbox=danger-full-access"],
    Copilot: ["--allow-tool=shell(make:*)"],
    Gemini: ["--approval-mode=yolo"],
    Kilo: ["--auto"],
    OpenClaw: [],
    OpenCode: [],
    Pi: [],
}
# Without a screen, the others show no message.
TELLING = ClaudeCode, Copilot, Gemini


KINDS = [pytest.param(kind, id=kind.name, marks=[pytest.mark.slow] * (kind is OpenClaw)) for kind in FLAGS]


@pytest.fixture(params=KINDS)
def host(request: pytest.FixtureRequest, home: Path) -> Host:
    made: Host = request.param(home)
    (made.project / "Makefile").write_text(MAKEFILE)
    made.install()
    return made


def test_a_key_arrives_only_if_the_host_would_have_shown_it(host: Host) -> None:
    built, failed = host.play(["make build", "make test"], FLAGS[type(host)]).results
    checks.assert_compact_success(built)
    checks.assert_compact_failure(failed)
    assert KEY in built.text and "with secrets masked" in built.text
    assert DROPPED not in failed.text
    assert host.squelch("search", "[REDACTED]").count(" with ") == 2


def test_a_typo_in_the_settings_changes_and_stores_nothing(host: Host) -> None:
    host.write(".config/squelch/config.toml", "[hosts]\nevidnce = false\n")
    data = host.home / ".local/share/squelch"
    before = set(data.rglob("*"))
    run = host.play(["make build && make build"], FLAGS[type(host)])
    assert len(checks.OBJECT_FILE.findall(run.results[0].text)) == 600
    assert set(data.rglob("*")) == before
    assert "evidnce" not in json.dumps(run.requests)
    assert "hosts.evidnce" in run.screen or not isinstance(host, TELLING), run.screen[-3000:]
