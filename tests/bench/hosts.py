"""Times a call with nothing to cut in each real host, with and without Squelch. Names of hosts narrow it down.

SQUELCH=target/release/squelch python3 tests/bench/hosts.py   # after tests/live/install, on an idle machine
"""

from __future__ import annotations

import sys
import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1] / "live"))

from drivers.claude_code import ClaudeCode
from drivers.codex import Codex
from drivers.copilot import Copilot
from drivers.gemini import Gemini
from drivers.host import Host
from drivers.opencode import OpenCode
from drivers.pi import Pi
from scripted_model import Result

TARGET_MS = 3.0
CALLS = 40
ROUNDS = 3
HOSTS: dict[type[Host], list[str]] = {
    ClaudeCode: [],
    Codex: [],
    Gemini: ["--allowed-tools", "run_shell_command(echo)"],
    OpenCode: [],
    Pi: [],
    Copilot: [],
}


def call_times(host: Host) -> list[float]:
    """Milliseconds from each request to the next."""
    stamps: list[float] = []

    def step(results: list[Result]) -> str:
        stamps.append(time.perf_counter())
        # Hosts stop a model that repeats itself.
        return f"echo call {len(results)}"

    results = host.play([step] * CALLS, HOSTS[type(host)]).results
    assert f"call {CALLS - 1}" in results[-1].text and not results[-1].is_error, results[-1]
    return [(later - earlier) * 1000 for earlier, later in pairwise(stamps)]


def added_ms(driver: type[Host]) -> tuple[float, float]:
    """The median unaided call, and the median difference from the same call of the conversation with Squelch."""
    with TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as folder:
        unaided, aided = driver(Path(folder, "unaided")), driver(Path(folder, "aided"))
        aided.install()
        pairs = [pair for _ in range(ROUNDS) for pair in zip(call_times(unaided), call_times(aided), strict=True)]
    return median(without for without, _ in pairs), median(installed - without for without, installed in pairs)


def main(names: list[str]) -> int:
    print(f"| Host | A call, unaided | Squelch adds | At most {TARGET_MS:g} ms |\n| --- | --- | --- | --- |")
    missed = 0
    for driver in HOSTS:
        if not names or driver.name in names:
            unaided, added = added_ms(driver)
            missed += added > TARGET_MS
            print(
                f"| {driver.name} | {unaided:.1f} ms | {added:.1f} ms | {'met' if added <= TARGET_MS else 'missed'} |"
            )
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
