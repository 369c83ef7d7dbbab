#!/usr/bin/env python3
"""Measure the time that Squelch adds to a call: through a new hook process, and through Hermes' running server.

CALLS has one JSON object a line, with `command`, `output`, `exit_code` and `conversation`.
Squelch is $SQUELCH, or else `squelch` on PATH. It runs in a scratch home, and stores what it cuts.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Call = dict[str, Any]
SQUELCH = os.environ.get("SQUELCH", "squelch")


def environment(home: str) -> dict[str, str]:
    return {"HOME": home, "PATH": os.environ.get("PATH", os.defpath)}


def cold(calls: list[Call], home: str) -> Iterator[float]:
    for call in calls:
        event = {
            "hook_event_name": "PostToolUse",
            "session_id": call["conversation"],
            "cwd": home,
            "tool_name": "Bash",
            "tool_input": {"command": call["command"]},
            "tool_response": {"stdout": call["output"], "stderr": ""},
        }
        line, start = json.dumps(event).encode(), time.perf_counter()
        subprocess.run(
            [SQUELCH, "hook", "claude-code"], input=line, capture_output=True, env=environment(home), check=True
        )
        yield time.perf_counter() - start


def served(calls: list[Call], home: str) -> Iterator[float]:
    argv = [SQUELCH, "hook", "hermes", "--serve"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment(home)) as server:
        assert server.stdin and server.stdout
        for number, call in enumerate(calls):
            output = call["output"].encode(errors="replace").decode()
            arguments = {
                "tool_name": "terminal",
                "args": {"command": call["command"]},
                "result": json.dumps({"output": output, "exit_code": call["exit_code"]}),
                "session_id": call["conversation"],
                "tool_call_id": f"call_{number}",
            }
            event = {"id": number, "event": "transform_tool_result", "home": home, "cwd": home, "arguments": arguments}
            line, start = json.dumps(event).encode() + b"\n", time.perf_counter()
            server.stdin.write(line)
            server.stdin.flush()
            reply = server.stdout.readline()
            yield time.perf_counter() - start
            if error := json.loads(reply).get("error"):
                raise SystemExit(f"call {number + 1}: {error}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("calls", type=Path)
    calls = [json.loads(line) for line in parser.parse_args().calls.open()]
    for name, route in {"cold hook": cold, "server": served}.items():
        with tempfile.TemporaryDirectory() as home:
            times = [seconds * 1000 for seconds in route(calls, home)]
        worst = statistics.quantiles(times, n=100)[-1]
        print(
            f"{name:<10} {len(times)} calls  median {statistics.median(times):.2f} ms  99th percentile {worst:.2f} ms"
        )


if __name__ == "__main__":
    main()
