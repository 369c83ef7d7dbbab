"""Records the hosts' hook events for the replay tests: `python3 tests/live/record.py`, after `tests/live/run`."""

from __future__ import annotations

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from drivers.claude_code import ClaudeCode
from drivers.codex import Codex
from drivers.gemini import Gemini
from drivers.host import Host

FIXTURES = Path(__file__).parents[1] / "fixtures/hosts"
EVENTS = {"claude-code": ["PreToolUse", "PostToolUse"], "codex": ["PreToolUse", "PostToolUse"], "gemini": ["AfterTool"]}
# Each is just long enough for its host to cut it, or to save it to a file.
COMMANDS = {
    "claude-code": ["make build LINES=250", "make build LINES=1500"],
    "codex": ["make build LINES=250", "make test LINES=300"],
    "gemini": ["make build LINES=250", "make test LINES=120"],
}


def scrub(text: str, host: Host) -> str:
    text = text.replace(str(host.home), "/home/user").replace(
        re.sub(r"[^a-zA-Z0-9]", "-", str(host.home)), "-home-user"
    )
    return re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "00000000-0000-0000-0000-000000000000", text)


def record(host: Host) -> None:
    log = host.home / "events"
    group = {"hooks": [{"type": "command", "command": f"(cat; echo) >> {log}"}]}
    host.merge_settings({"hooks": {event: [group] for event in EVENTS[host.name]}})
    if isinstance(host, Codex):
        # The hooks act only on direct calls, which Codex gives to a model that it does not know.
        host.calls_directly = True
        host.write(".codex/config.toml", 'model = "scripted"')
    host.play(COMMANDS[host.name], ["--allowedTools", "Bash"] if host.name == "claude-code" else [])
    events = [line for line in log.read_text().splitlines(keepends=True) if line.strip()]
    (FIXTURES / f"{host.name}.jsonl").write_text(scrub("".join(events), host))
    if host.name == "codex":
        transcript = Path(json.loads(events[0])["transcript_path"]).read_text().splitlines(keepends=True)
        calls = [line for line in transcript if '"type":"function_call"' in line or '"CommandExecution"' in line]
        (FIXTURES / "codex-transcript.jsonl").write_text(scrub("".join(calls), host))


if __name__ == "__main__":
    FIXTURES.mkdir(parents=True, exist_ok=True)
    for driver in ClaudeCode, Codex, Gemini:
        with TemporaryDirectory() as home:
            record(driver(Path(home)))
