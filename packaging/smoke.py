#!/usr/bin/env python3
"""Try a finished binary on this platform: install it into a scratch home, run a chain, and run `doctor`.

The chain goes through the events that Pi's extension sends. Windows records nothing, so there it must stay whole.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

WINDOWS = os.name == "nt"
HOSTS = ["hermes", "claude-code", "gemini", "opencode", "pi", "copilot", "kilo", "openclaw"]
ERROR = "error: the linker found no layout"
LOG = "".join(f"{ERROR}\n" if number == 900 else f"compiling module {number}\n" for number in range(1800))
NOTES = "".join(f"note {number}\n" for number in range(300))
CHAIN = "cat notes.txt && sh test.sh"


def check(holds: object, what: str, seen: object) -> None:
    if not holds:
        raise SystemExit(f"failed: {what}\n{seen}")
    print(f"ok: {what}")


def try_chain(binary: Path, home: Path, env: dict[str, str]) -> None:
    for name, text in {"notes.txt": NOTES, "test.log": LOG, "test.sh": "cat test.log\n"}.items():
        (home / name).write_text(text, newline="\n")
    argv: list[str | Path] = [binary, "hook", "pi", "--serve"]
    with subprocess.Popen(argv, env=env, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def ask(**event: object) -> dict[str, Any]:
            assert server.stdin and server.stdout
            print(
                json.dumps({"cwd": str(home), "tool": "bash", "exit_code": 0, **event}), file=server.stdin, flush=True
            )
            return json.loads(server.stdout.readline()) or {}

        alone = ask(event="result", command="sh test.sh", text=LOG).get("text", "")
        check(ERROR in alone and len(alone) < 4000, "a log is compacted", alone)
        variables = ask(event="arm", command=CHAIN, shell="bash").get("variables")
        if WINDOWS:
            reply = ask(event="result", command=CHAIN, text=NOTES + LOG)
            return check(not variables and not reply, "a chain that cannot be recorded stays whole", reply)
        printed = subprocess.check_output(["bash", "-c", CHAIN], env=env | (variables or {}), cwd=home, text=True)
        result = ask(event="result", command=CHAIN, text=printed, is_armed=True).get("text", "")
        is_right = result.startswith(NOTES) and ERROR in result and len(result) < len(NOTES) + 4000
        check(printed == NOTES + LOG and is_right, "a recorded chain keeps its read and its error", result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary.absolute()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        home = Path(scratch).resolve()
        kept = ("PATH", "PATHEXT", "SYSTEMROOT", "TEMP", "TMPDIR")
        env = {name: value for name, value in os.environ.items() if name in kept}
        env |= {"HOME": str(home), "USERPROFILE": str(home), "APPDATA": str(home / "roaming")}
        env |= {"LOCALAPPDATA": str(home / "local")}

        def run(*args: str) -> subprocess.CompletedProcess[str]:
            return subprocess.run([binary, *args], env=env, cwd=home, capture_output=True, text=True)

        for host in [*HOSTS, "codex"]:
            done, is_refused = run("install", host), WINDOWS and host == "codex"
            check(done.returncode == 2 * is_refused, f"install {host}{' is refused' * is_refused}", done.stderr)
        try_chain(binary, home, env)
        done = run("doctor", "--verbose")
        print(done.stdout)
        check(done.returncode == 0, "doctor finds no problem", done.stderr)


if __name__ == "__main__":
    main()
