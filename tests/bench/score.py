#!/usr/bin/env python3
"""Score Squelch and the peers found on PATH, side by side, on a folder of goldens.

  answered  noisy cases whose result holds every must_keep text and fits 4,000 characters
  complete  noisy cases whose result holds every must_keep text, at any size
  facts     mean share of a case's must_keep texts in the first 4,000 characters of its result
  median    median size of a noisy result, in characters
  left      all noisy results' characters over all noisy inputs' characters
  exact     exact cases returned byte for byte

Squelch is $SQUELCH, or else `squelch` on PATH. Every program runs in a scratch home, with its defaults.
rtk normally runs a command itself, which a recorded output does not allow: its row is `rtk pipe`, which
picks a filter from the text. It rewords some facts, and this measure counts those as missing.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

BUDGET = 4_000
STALL_SECONDS = 20
CASE_FORMAT = 1
GOLDENS = Path(__file__).resolve().parents[2] / "golden"
ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][A-Z0-9])")


@dataclass(frozen=True)
class Case:
    name: str
    command: str
    exit_code: int | None
    exact: bool
    synthetic: bool
    must_keep: list[str]
    raw: bytes

    @property
    def text(self) -> str:
        return self.raw.decode(errors="replace")


@dataclass(frozen=True)
class Outcome:
    case: Case
    chars: int
    missing: list[str]
    facts_in_budget: int
    unchanged: bool
    crashed: bool = False

    @property
    def shortfall(self) -> str | None:
        if self.crashed:
            return "crashed or stalled"
        if self.case.exact:
            return None if self.unchanged else "changed"
        return f"{self.chars} characters, missing {self.missing}" if self.missing or self.chars > BUDGET else None


@dataclass(frozen=True)
class Score:
    noisy: int
    answered: int
    complete: int
    facts: float
    median: float
    left: float
    protected: int
    exact: int
    crashed: int


Pipe = Callable[[list[str], bytes], bytes]
"""Runs a compactor's program with these arguments and this input, and returns what it prints."""


def load(folder: Path) -> list[Case]:
    cases = []
    for path in sorted(folder.rglob("case.json")):
        meta = json.loads(path.read_bytes())
        if meta.get("format", 1) > CASE_FORMAT:
            raise ValueError(f"{path}: format {meta['format']} is newer than this script, which reads {CASE_FORMAT}")
        case = Case(
            name=path.parent.name,
            command=meta["command"],
            exit_code=meta.get("exit_code"),
            exact=meta["kind"] == "exact",
            synthetic=meta.get("synthetic", False),
            must_keep=meta["must_keep"],
            raw=path.with_name("output.txt").read_bytes(),
        )
        cases.append(case)
    return cases


def plain(text: str) -> str:
    """Colour and spacing are not facts."""
    return " ".join(ESCAPES.sub("", text).split())


def judge(case: Case, result: bytes) -> Outcome:
    text = result.decode(errors="replace")
    whole, start = plain(text), plain(text[:BUDGET])
    missing = [fact for fact in case.must_keep if plain(fact) not in whole]
    return Outcome(case, len(text), missing, sum(plain(fact) in start for fact in case.must_keep), result == case.raw)


def squelch(pipe: Pipe, case: Case) -> bytes:
    status = [] if case.exit_code is None else [f"--exit-code={case.exit_code}"]
    return pipe(["reduce", f"--command={case.command}", *status], case.raw)


def noisegate(pipe: Pipe, case: Case) -> bytes:
    call = {"command": case.command, "output": case.text, "exit_code": case.exit_code}
    output: str = json.loads(pipe(["reduce-json"], json.dumps(call).encode()))["output"]
    return case.raw if output == case.text else output.encode()


def tokenjuice(pipe: Pipe, case: Case) -> bytes:
    call = {"toolName": "exec", "command": case.command, "combinedText": case.text, "exitCode": case.exit_code or 0}
    output: str = json.loads(pipe(["reduce-json"], json.dumps(call).encode()))["inlineText"]
    return output.encode()


def rtk(pipe: Pipe, case: Case) -> bytes:
    return pipe(["pipe"], case.raw)


def head_tail(case: Case) -> bytes:
    """The first 40% and the last 60% of the budget."""
    text, head = case.text, BUDGET * 2 // 5
    return case.raw if len(text) <= BUDGET else (text[:head] + "\n" + text[head - BUDGET + 1 :]).encode()


def tail(case: Case) -> bytes:
    return ESCAPES.sub("", case.text)[-BUDGET:].encode()


PROGRAMS = {"squelch": squelch, "noisegate": noisegate, "rtk": rtk, "tokenjuice": tokenjuice}
BLIND_CUTS = {"head-tail": head_tail, "tail": tail}


def compactor(tool: str, home: str) -> Callable[[Case], bytes] | None:
    """None if the tool's program is not installed."""
    if tool in BLIND_CUTS:
        return BLIND_CUTS[tool]
    found = shutil.which(os.environ.get("SQUELCH", tool) if tool == "squelch" else tool)
    if found is None:
        return None
    program = os.path.abspath(found)
    env = {"HOME": home, "PATH": os.environ.get("PATH", os.defpath), "RTK_TELEMETRY_DISABLED": "1"}

    def pipe(args: list[str], data: bytes) -> bytes:
        argv = [program, *args]
        return subprocess.run(
            argv, input=data, capture_output=True, timeout=STALL_SECONDS, check=True, env=env, cwd=home
        ).stdout

    return lambda case: PROGRAMS[tool](pipe, case)


def attempt(compact: Callable[[Case], bytes], case: Case) -> Outcome:
    """A crash or a stall keeps no fact and saves nothing."""
    try:
        return judge(case, compact(case))
    except (subprocess.SubprocessError, ValueError, KeyError):
        return Outcome(case, len(case.text), case.must_keep, 0, unchanged=False, crashed=True)


def summarise(outcomes: list[Outcome]) -> Score:
    noisy = [outcome for outcome in outcomes if not outcome.case.exact]
    exact = [outcome for outcome in outcomes if outcome.case.exact]
    shares = [outcome.facts_in_budget / len(outcome.case.must_keep) for outcome in noisy if outcome.case.must_keep]
    return Score(
        noisy=len(noisy),
        answered=sum(outcome.shortfall is None for outcome in noisy),
        complete=sum(not outcome.missing for outcome in noisy),
        facts=statistics.mean(shares or [0.0]),
        median=statistics.median([outcome.chars for outcome in noisy] or [0]),
        left=sum(outcome.chars for outcome in noisy) / max(1, sum(len(outcome.case.text) for outcome in noisy)),
        protected=len(exact),
        exact=sum(outcome.unchanged for outcome in exact),
        crashed=sum(outcome.crashed for outcome in outcomes),
    )


def row(tool: str, score: Score) -> str:
    return (
        f"{tool:<11} answered {score.answered:>3}/{score.noisy}  complete {score.complete:>3}"
        f"  facts {score.facts:6.1%}  median {score.median:>6.0f}  left {score.left:6.1%}"
        f"  exact {score.exact}/{score.protected}" + (f"  crashed {score.crashed}" if score.crashed else "")
    )


def main() -> None:
    known = [*PROGRAMS, *BLIND_CUTS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", default=GOLDENS, help="default: the project's goldens")
    parser.add_argument("tools", nargs="*", help=f"any of {', '.join(known)}; default: all that are installed")
    parser.add_argument("-v", "--verbose", action="store_true", help="list each case that falls short, on stderr")
    parser.add_argument("--captured", action="store_true", help="leave out the synthetic cases")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    args = parser.parse_intermixed_args()
    if unknown := [tool for tool in args.tools if tool not in known]:
        parser.error(f"unknown tool {unknown[0]}; choose from {', '.join(known)}")
    try:
        cases = [case for case in load(args.folder) if not (args.captured and case.synthetic)]
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"cannot read the goldens in {args.folder}: {error}")
    if not cases:
        parser.error(f"{args.folder} holds no golden")

    scores = {}
    with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor(os.cpu_count()) as pool:
        for tool in args.tools or known:
            compact = compactor(tool, home)
            if compact is None:
                if args.tools or tool == "squelch":
                    parser.error(f"{tool} is not on PATH" + ("; set SQUELCH to its path" if tool == "squelch" else ""))
                print(f"{tool} is not on PATH, so it has no row", file=sys.stderr)
                continue
            outcomes = list(pool.map(attempt, [compact] * len(cases), cases))
            for outcome in outcomes:
                if args.verbose and outcome.shortfall:
                    print(f"  {outcome.case.name}: {outcome.shortfall}", file=sys.stderr)
            scores[tool] = summarise(outcomes)
            if not args.json:
                print(row(tool, scores[tool]), flush=True)
    if args.json:
        print(json.dumps({tool: asdict(score) for tool, score in scores.items()}, indent=2))


if __name__ == "__main__":
    main()
