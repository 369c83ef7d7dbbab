"""Records one conversation in each host, for the tests of `squelch replay`: `record_transcripts.py [HOST…]`.

Each fixture lies where its host would keep it below a home. A database is written as SQL.
"""

from __future__ import annotations

import json
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import project
from drivers.claude_code import ClaudeCode
from drivers.codex import Codex
from drivers.copilot import Copilot
from drivers.gemini import Gemini
from drivers.host import Host
from drivers.opencode import OpenCode
from drivers.pi import Pi
from scripted_model import Call

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures/transcripts"
COMMANDS = [
    "make build LINES=250",
    # The model takes this name from the middle of the build's output.
    "echo unit_117.o",
    "make test LINES=120",
    "cat steps.py",
    "make test LINES=50 2>&1 | tail -3",
    "make test LINES=50 2>&1 | tail -60",
]
# For each driver: its flags, its tool for reading a file with that tool's argument, and where it keeps transcripts.
HOSTS: dict[type[Host], tuple[list[str], tuple[str, str] | None, str]] = {
    ClaudeCode: (["--allowedTools", "Bash"], ("Read", "file_path"), ".claude/projects/*/*.jsonl"),
    Codex: (["--sandbox", "danger-full-access"], None, ".codex/sessions/*/*/*/*.jsonl"),
    Gemini: (["--yolo"], ("read_file", "file_path"), ".gemini/tmp/*/chats/*.jsonl"),
    OpenCode: ([], ("read", "filePath"), ".local/share/opencode/opencode.db"),
    Pi: ([], ("read", "path"), ".pi/agent/sessions/*/*.jsonl"),
    Copilot: (["--allow-all-tools"], ("view", "path"), ".copilot/session-state/*/events.jsonl"),
}
TABLES = ("session", "message", "part", "sessions", "messages")
# A longer string that is none of our outputs is a host's own prompt, which is not ours to copy.
LONGEST_FOREIGN_TEXT = 200


def without_prompts(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: [] if key in ("tools", "schemas") else without_prompts(part) for key, part in value.items()}
    if isinstance(value, list):
        return [without_prompts(part) for part in value]
    is_foreign = isinstance(value, str) and not re.search(
        r"compiling|def step_|LINES|unit_117|steps\.py|Makefile", value
    )
    return "(left out)" if is_foreign and len(value) > LONGEST_FOREIGN_TEXT else value


def records(path: Path) -> Iterator[str]:
    for line in path.read_text().splitlines():
        yield json.dumps(without_prompts(json.loads(line)), separators=(",", ":"))


def statements(path: Path) -> Iterator[str]:
    with closing(sqlite3.connect(path)) as database:
        for table in TABLES:
            columns = [name for _, name, *_ in database.execute(f"PRAGMA table_info({table})")]
            if not columns:
                continue
            yield f"CREATE TABLE {table} ({', '.join(columns)});"
            quoted = ", ".join("'NULL'" if name == "system_prompt" else f"quote({name})" for name in columns)
            for row in database.execute(f"SELECT {quoted} FROM {table}"):
                yield f"INSERT INTO {table} VALUES ({', '.join(row)});"


def save(name: str, home: Path, pattern: str) -> None:
    def scrub(text: str) -> str:
        text = text.replace(str(home)[1:], "home/user")
        # Hosts name a project's folder after its path, with dashes for other signs.
        text = re.sub(re.sub(r"[\W_]", "[-_]", str(home)), "-home-user", text)
        return text.replace(f"{ROOT}/", "/opt/")

    [path] = home.glob(pattern)
    is_database = path.suffix == ".db"
    target = FIXTURES / name / (scrub(str(path.relative_to(home))).removeprefix(".") + ".sql" * is_database)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(scrub("".join(f"{line}\n" for line in (statements if is_database else records)(path))))


def record(driver: type[Host], home: Path) -> None:
    flags, reader, pattern = HOSTS[driver]
    host = driver(home)
    reads = [Call(reader[0], {reader[1]: str(host.project / "Makefile")})] if reader else []
    host.play([*COMMANDS, *reads], flags)
    save(host.name, home, pattern)


def record_hermes(home: Path) -> None:
    sys.path.append(str(ROOT / "tests/hosts"))
    from hermes_drive import run

    (home / "project").mkdir()
    project.create(home / "project")
    calls = [*(("terminal", {"command": command}) for command in COMMANDS), ("read_file", {"path": "Makefile"})]
    seen = run(ROOT / "target/python/hermes-agent/bin/hermes", home / ".hermes", calls, cwd=home / "project")
    assert seen["ok"], seen["stderr"]
    save("hermes", home, ".hermes/state.db")


if __name__ == "__main__":
    drivers = {driver.name: driver for driver in HOSTS}
    for name in sys.argv[1:] or [*drivers, "hermes"]:
        with TemporaryDirectory() as folder:
            record_hermes(Path(folder)) if name == "hermes" else record(drivers[name], Path(folder))
