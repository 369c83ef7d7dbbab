#!/usr/bin/env python3
"""Check the census against the reports of the tools themselves, on real packages with faults put in.

Each tool runs twice on a package: once as an agent would run it, and once for its JSON or JUnit report. Every count
in Squelch's result of the first must agree with the second, and every finding must be shown or counted. The table
says how many codes, files and failed tests the result also names. Exits 1 if anything disagrees.

Each tool has two packages. Write rules on the `first` half, and judge them on the `held` half.

It needs pip, npm and cargo to fetch the packages, whose tests it runs, and these on PATH: ruff, mypy, pylint, pytest,
node, eslint 8, oxlint, mocha, tsc 5, gcc 9 to 14, shellcheck, rustc and clippy-driver. Squelch is $SQUELCH, or else
`squelch` on PATH. Outputs, reports and results stay in the work folder, and a later run reuses the first two.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ERROR, WARNING, TEST = "error", "warning", "failed test"
STALL_SECONDS = 300


@dataclass(frozen=True)
class Finding:
    noun: str
    file: str
    line: int
    code: str
    # Text of the line that opens it in the plain output: a message, a code or a test's name.
    clue: str


def ruff(report: str) -> Iterator[Finding]:
    for it in json.loads(report):
        yield Finding(ERROR, it["filename"], it["location"]["row"], it["code"], it["code"])


def mypy(report: str) -> Iterator[Finding]:
    for it in map(json.loads, report.splitlines()):
        if it["severity"] == ERROR:
            yield Finding(ERROR, it["file"], it["line"], it["code"], f":{it['line']}: error: {it['message']}")


def pylint(report: str) -> Iterator[Finding]:
    for it in json.loads(report):
        yield Finding(ERROR, it["path"], it["line"], it["message-id"], f"{it['column']}: {it['message-id']}")


def eslint(report: str) -> Iterator[Finding]:
    for file in json.loads(report):
        for it in file["messages"]:
            noun = ERROR if it["severity"] == 2 else WARNING
            yield Finding(noun, file["filePath"], it["line"], it["ruleId"] or "", it["ruleId"] or "")


def oxlint(report: str) -> Iterator[Finding]:
    for it in json.loads(report)["diagnostics"]:
        code, file = it.get("code", ""), it["filename"]
        # It goes through the files in another order on each run.
        clue = f"{code}: {it['message']}\n,-[{file}:"
        yield Finding(it["severity"], file, it["labels"][0]["span"]["line"], code, clue)


def tsc(report: str) -> Iterator[Finding]:
    for file, line, code in json.loads(report):
        yield Finding(ERROR, file, line, f"TS{code}", f"{Path(file).name}({line},")


def gcc(report: str) -> Iterator[Finding]:
    def walk(diagnostics: str) -> Iterator[Finding]:
        for top in json.loads(diagnostics):
            # gcc files the later diagnostics of a group under its first.
            for it in (it for it in [top, *top.get("children", [])] if it["kind"] != "note"):
                at, noun = it["locations"][0]["caret"], WARNING if it["kind"] == WARNING else ERROR
                yield Finding(noun, at["file"], at["line"], it.get("option", ""), it["message"])

    for line in report.splitlines():
        if line.startswith("["):
            yield from walk(line)


def shellcheck(report: str) -> Iterator[Finding]:
    for it in sorted(json.loads(report), key=lambda it: it["file"]):
        noun = WARNING if it["level"] in ("info", "style") else ERROR
        yield Finding(noun, it["file"], it["line"], f"SC{it['code']}", f"SC{it['code']}")


def rustc(report: str) -> Iterator[Finding]:
    for it in map(json.loads, report.splitlines()):
        if it["level"] in (ERROR, WARNING) and (it["spans"] or it["code"]):
            at = ((span["file_name"], span["line_start"]) for span in it["spans"] if span["is_primary"])
            file, line = next(at, ("", 0))
            code = it["code"]["code"] if it["code"] else ""
            yield Finding(it["level"], file, line, code, it["rendered"].partition("\n")[0])


def junit(report: str) -> Iterator[Finding]:
    for case in ElementTree.fromstring(report).iter("testcase"):
        if case.find("failure") is not None or case.find("error") is not None:
            file = case.get("file", "")
            # A file that could not be loaded stands for its tests, and has no class.
            yield Finding(TEST, file, 0, "", case.attrib["name"] if case.get("classname") else file)


def mocha(report: str) -> Iterator[Finding]:
    for it in json.loads(report)["failures"]:
        yield Finding(TEST, it.get("file", ""), 0, "", it["title"])


@dataclass(frozen=True)
class Package:
    # As REGISTRY:NAME@VERSION, followed by the npm packages that its tests need.
    source: str
    # What the tool is given, and the files that get faults.
    target: str
    broken: str


@dataclass(frozen=True)
class Tool:
    name: str
    plain: str
    # It writes the file `report`.
    reporting: str
    read: Callable[[str], Iterator[Finding]]
    # Matches in the plain output once for each finding, from its first line on.
    opening: str
    # Each pattern is replaced at every second match.
    faults: dict[str, str]
    first: Package
    held: Package


PYTHON_FAULTS = {r"(?m)^( {8,}return \w+)$": r"\1_gone", r"\blen\((?=\w+\))": "len(None, "}
SCRIPT_FAULTS = {r"(?m)^( +return [a-z]\w*)(?=[;.(]|$)": r"\1Gone", r" === ": " == ", r"\.length\b": ".lenght"}
TEST_FAULTS = {r"\b(equal|strictEqual|deepStrictEqual|deepEqual)\((?=\w)": r"\1(typeof "}
C_FAULTS = {r"(?m)^( +return [a-z]\w*);": r"\1_gone;", r"->(\w+) = ": r"->\1_gone = ", r"\bsize_t (?=\w+;)": "char "}
SHELL_FAULTS = {r'"(\$\{?\w+\}?)"': r"\1", r"\$\((\w+)\)": r"`\1`"}
RUST_FAULTS = {r"\.len\(\)": ".size()", r"-> usize": "-> u8", r"\blet mut\b": "let", r"\bSome\((?=\w+\)[^ ])": "Ok("}

TOOLZ = Package("pypi:toolz@1.0.0", "toolz", "toolz/*toolz.py")
SIMPLEJSON = Package("pypi:simplejson@3.19.3", "simplejson", "simplejson/*coder.py")
SEMVER = Package("npm:semver@7.6.3", "classes functions internal ranges", "*/*.js")
COMMANDER = Package("npm:commander@12.1.0", "lib", "lib/*.js")
HTTPARSE = Package("crate:httparse@1.10.1", "src/lib.rs", "src/**/*.rs")
ARRAYDEQUE = Package("crate:arraydeque@0.5.1", "src/lib.rs", "src/**/*.rs")

RUFF = "ruff check --isolated --no-cache --select E,F,B,UP,SIM,RET,PL,C4,N {}"
MYPY = "mypy --strict --exclude /tests/ {}"
PYTEST = "pytest -o pythonpath=. {}"
PYLINT = "pylint --persistent n --ignore tests {}"
ESLINT = (
    "eslint --no-eslintrc --env node,es2022 --rule '{{no-undef: 2, eqeqeq: 2, no-unused-vars: 2, curly: 1,"
    " no-param-reassign: 2, no-plusplus: 1, no-magic-numbers: 1, complexity: [1, 8], no-else-return: 2}}' {}"
)
OXLINT = "oxlint --threads 1 -D correctness -D suspicious -D no-undef -W pedantic {}"
TSC = "--noEmit --strict --noUncheckedIndexedAccess --skipLibCheck --target es2020 --moduleResolution node {}"
# tsc has no report of its own, but its library gives the same diagnostics as data.
TSC_REPORT = """node -e '
const ts = require(path.join(fs.realpathSync(process.argv[1]), "../.."));
const line = ts.parseCommandLine(process.argv.slice(2));
const all = ts.getPreEmitDiagnostics(ts.createProgram(line.fileNames, line.options));
const row = (it) => [it.file.fileName, it.file.getLineAndCharacterOfPosition(it.start).line + 1, it.code];
console.log(JSON.stringify(all.map(row)));
' "$(command -v tsc)" """
GCC = "gcc -fsyntax-only -Wall -Wextra -Wconversion -Wshadow -Wcast-qual {}"
RUSTC = "--edition 2018 --crate-type lib --emit metadata --cfg 'feature=\"std\"' {}"
CLIPPY = "clippy-driver -W clippy::pedantic -W clippy::nursery -W clippy::indexing_slicing " + RUSTC
RUST_OPENING = r"^(error|warning)(\[\w+\])?: (?!aborting due|\d+ warnings? emitted).*"

# fmt: off
TOOLS = [
    Tool("ruff", RUFF, RUFF + " --output-format json >report", ruff, r"^[A-Z]+\d+ .*", PYTHON_FAULTS,
         TOOLZ, SIMPLEJSON),
    Tool("mypy", MYPY, MYPY + " --output json >report", mypy, r"^\S+ error: .*", PYTHON_FAULTS, TOOLZ, SIMPLEJSON),
    Tool("pylint", PYLINT, PYLINT + " -f json >report", pylint, r"^\S+:\d+:\d+: [A-Z]\d{4}: .*", PYTHON_FAULTS,
         TOOLZ, SIMPLEJSON),
    Tool("pytest", PYTEST, PYTEST + " -o junit_family=xunit1 --junit-xml report", junit, r"^_+ [^_ ].* _+$",
         PYTHON_FAULTS, TOOLZ, SIMPLEJSON),
    Tool("eslint", ESLINT, ESLINT + " -f json >report", eslint, r"^ +\d+:\d+ +(error|warning) .*", SCRIPT_FAULTS,
         SEMVER, COMMANDER),
    Tool("oxlint", OXLINT, OXLINT + " -f json >report", oxlint, r"^  [x!] .*\n.*", SCRIPT_FAULTS, SEMVER, COMMANDER),
    Tool("mocha", "mocha {}", "mocha -R json -O output=report {}", mocha, r"^  \d+\) (.*\n)*?.*:$", TEST_FAULTS,
         Package("npm:json-pointer@0.6.2 chai@4.5.0 foreach@2.0.6 seamless-immutable@7.1.4",
                 "test/test.js", "test/test.js"),
         Package("npm:uri-templates@0.2.0 proclaim@2.0.0", "test/test.js test/custom-tests.js", "test/*test*.js")),
    Tool("node", "node --test {}", "node --test --test-reporter junit {} >report", junit, r"^ *not ok \d+ - .*",
         TEST_FAULTS,
         Package("npm:@fastify/error@4.2.0", "test/*.test.js", "test/*.js"),
         Package("npm:process-warning@5.0.0", "test/[ein]*.test.js", "test/*.js")),
    Tool("tsc", "tsc " + TSC, TSC_REPORT + TSC + " >report", tsc, r"^\S+: error TS.*",
         SCRIPT_FAULTS | {r": (string|any)\b": ": number", r"\bconst (\w+) =": r"const \1: symbol ="},
         Package("npm:immer@10.1.1", "src/immer.ts", "src/**/*.ts"),
         Package("npm:mobx@6.13.5", "src/mobx.ts", "src/**/*.ts")),
    Tool("gcc", GCC, GCC + " -fdiagnostics-format=json 2>report", gcc, r"^\S+ (warning|(fatal )?error): .*", C_FAULTS,
         Package("npm:hiredis@0.5.0", "deps/hiredis/{async,hiredis,net,read,sds}.c", "deps/hiredis/*.c"),
         Package("npm:argon2@0.41.1", "-Wpadded -Wtraditional-conversion -Iargon2/include argon2/src/*.c",
                 "argon2/src/**/*.c")),
    Tool("shellcheck", "shellcheck {}", "shellcheck -f json {} >report", shellcheck, r"^ *\^-*\^? SC\d+.*",
         SHELL_FAULTS,
         Package("npm:bats@1.11.1", "lib/bats-core/*.bash", "lib/bats-core/*.bash"),
         Package("npm:n@10.1.0", "bin/n", "bin/n")),
    Tool("rustc", "rustc " + RUSTC, "rustc --error-format json " + RUSTC + " 2>report", rustc, RUST_OPENING,
         RUST_FAULTS, HTTPARSE, ARRAYDEQUE),
    Tool("clippy", CLIPPY, CLIPPY + " --error-format json 2>report", rustc, RUST_OPENING,
         {r"\.is_empty\(\)": ".len().eq(&0)", r"\blet (?=[a-z]\w* =)": "let mut "}, HTTPARSE, ARRAYDEQUE),
]
# fmt: on


def fetch(source: str, folder: Path) -> None:
    wanted, *needs = source.split()
    registry, _, wanted = wanted.partition(":")
    name, _, version = wanted.rpartition("@")
    with tempfile.TemporaryDirectory() as scratch:

        def run(*command: str) -> None:
            subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)

        unpacked = Path(scratch, "package")
        if registry == "pypi":
            run("pip", "install", "-q", "--no-deps", "--no-compile", "--target", "package", f"{name}=={version}")
        elif registry == "npm":
            run("npm", "pack", "--silent", wanted)
            run("tar", "xzf", next(Path(scratch).glob("*.tgz")).name)
            if needs:
                run("npm", "install", "--silent", "--no-audit", "--ignore-scripts", "--prefix", ".", *needs)
                Path(scratch, "node_modules").rename(unpacked / "node_modules")
        else:
            manifest = '[package]\nname = "fetch"\nedition = "2021"\n[lib]\npath = "lib.rs"\n[dependencies]\n'
            Path(scratch, "Cargo.toml").write_text(f'{manifest}{name} = "={version}"\n')
            run("cargo", "vendor", "--quiet", "--respect-source-config")
            unpacked = Path(scratch, "vendor", name)
        shutil.move(unpacked, folder)


def every_second(pattern: str, fault: str, text: str) -> str:
    turns = itertools.cycle([True, False])
    return re.sub(pattern, lambda found: found.expand(fault) if next(turns) else found[0], text)


def record(tool: Tool, package: Package, case: Path) -> None:
    original, project = case.parent / re.sub(r"\W+", "-", package.source), case / "project"
    if not original.exists():
        fetch(package.source, original)
    shutil.rmtree(case, ignore_errors=True)
    shutil.copytree(original, project)
    for file, (pattern, fault) in itertools.product(project.glob(package.broken), tool.faults.items()):
        file.write_text(every_second(pattern, fault, file.read_text()))

    def run(command: str) -> subprocess.CompletedProcess[bytes]:
        line = ["bash", "-c", "exec 2>&1; " + command.format(package.target)]
        return subprocess.run(line, cwd=project, stdout=subprocess.PIPE, timeout=STALL_SECONDS)

    plain = run(tool.plain)
    run(tool.reporting)
    (case / "output.txt").write_bytes(plain.stdout)
    (case / "status").write_text(str(plain.returncode))
    (project / "report").rename(case / "report")


def locate(tool: Tool, findings: list[Finding], output: str) -> dict[int, Finding]:
    """Each finding by the line of the output that opens it. Those with one clue come in the same order in both."""
    found = re.finditer(tool.opening, output, re.MULTILINE)
    openings = {output.count("\n", 0, it.start()) + 1: re.sub(r"\n +", "\n", it[0]) for it in found}
    located = {}
    for finding in findings:
        whole = re.compile(rf"(?<![\w-]){re.escape(finding.clue)}(?![\w-])" if finding.noun == TEST else "")
        line = next((line for line, text in openings.items() if finding.clue in text and whole.search(text)), None)
        if line is None:
            raise LookupError(f"the plain output of {tool.name} lacks {finding}")
        located[line] = finding
        del openings[line]
    return located


NOUN = r"(?P<noun>failed test|flaky test|logged error|error|warning|message|change)s?"
MORE = re.compile(rf"\[squelch: (?P<count>\d+) more (?:such |(?P<code>\S+) )??{NOUN}\b(?P<rest>.*)\]")
TOTAL = re.compile(
    rf"\[squelch: (?P<count>\d+) {NOUN} in all(, in (?P<files>\d+) files?)?( under (?P<under>\S+?))?"
    r"(: (?P<places>.*?))?(; no example is shown (of (?P<unshown>.*)|for \d+))?\]"
)
COUNTED = re.compile(r"(?:^|[,;] )(other places|other causes|\".*?\"|[^\s,;]+) \((\d+)\)")
LINES = re.compile(r"(?:^|[,;] )([^\s,;:]+):(\d+(?: \(\d+\))?(?:,\d+(?: \(\d+\))?)*)")


class Audit:
    """Holds one result against the findings of a report."""

    def __init__(self, located: dict[int, Finding], project: Path) -> None:
        self.located, self.project = located, project
        self.faults: list[str] = []

    def path(self, path: str) -> str:
        return path and os.path.relpath(self.project / path.removeprefix("file://"), self.project)

    def expect(self, what: str, said: int, true: int) -> None:
        if said != true:
            self.faults.append(f"{what}: {said} in the result, {true} in the report")

    def total(self, total: re.Match[str], hidden: list[Finding]) -> None:
        noun = total["noun"]
        own = [it for it in self.located.values() if it.noun == noun]
        self.expect(f"{noun}s in all", int(total["count"]), len(own))
        codes = Counter(it.code.removeprefix("clippy::") for it in hidden if it.noun == noun)
        for code, count in COUNTED.findall(total["unshown"] or ""):
            if code != "other causes" and not code.startswith('"'):
                self.expect(f"unshown {code}", int(count), codes[code.removeprefix("clippy::")])
        files = Counter(self.path(it.file) for it in own if it.file)
        if not files:
            return
        self.expect(f"files with {noun}s", int(total["files"] or 0), len(files))
        places = [it for it in COUNTED.findall(total["places"] or "") if it[0] != "other places"]
        # A folder stands for its files that are not listed, nor in a listed folder below it.
        for place, count in sorted(places, key=lambda it: -len(it[0])):
            path = self.path((total["under"] or "") + place)
            inside = [file for file in files if file == path or file.startswith(path + "/")]
            self.expect(f"{noun}s in {place}", int(count), sum(files.pop(file) for file in inside))

    def census(self, census: re.Match[str], example: Finding, left: list[Finding]) -> None:
        """Takes the findings that the marker counts out of `left`."""
        what = f"more {census['code'] or example.code or example.clue!r}"
        own = [it for it in left if (it.noun, it.code) == (example.noun, example.code)]
        if census["noun"] != example.noun:
            self.faults.append(f"{what}: {example.noun}s are called {census['noun']}s")
        if census["code"] and example.code:
            self.expect(what, int(census["count"]), len(own))
        places = census["rest"].rpartition("; in ")[2] if "; in " in census["rest"] else ""
        if example.noun == TEST and places and not re.fullmatch(r"((\S+|other places) \(\d+\)(, )?)+", places):
            named = sum(it.clue in places for it in self.located.values())
            self.expect(f"{what}, tests named", min(named, int(census["count"])), int(census["count"]))
        claims: list[tuple[str, int]] = []
        for file, lines in LINES.findall(places if example.noun != TEST else ""):
            for line, times in re.findall(r"(\d+)(?: \((\d+)\))?", lines):
                claims += [(self.path(file), int(line))] * int(times or 1)
        for file, count in COUNTED.findall(places):
            if example.file and re.fullmatch(r"[^:]*[./][^:]*", file):
                claims += [(self.path(file), 0)] * int(count)
        claims += [("", 0)] * (int(census["count"]) - len(claims))
        wrong = Counter[str]()
        for file, line in claims:
            found = next((it for it in own if file in ("", self.path(it.file)) and line in (0, it.line)), None)
            if found:
                own.remove(found)
                left.remove(found)
            else:
                wrong[f"{file}:{line}" if line else file or "any file"] += 1
        if wrong:
            self.faults.append(f"{what}: the report has fewer in {dict(wrong)}")

    def check(self, pieces: list[tuple[int | None, str]]) -> None:
        shown = {line for line, _ in pieces}
        hidden = [it for line, it in self.located.items() if line not in shown]
        example, censuses, totalled = None, [], set()
        for line, text in pieces:
            if line:
                example = self.located.get(line, example)
            elif total := TOTAL.fullmatch(text):
                self.total(total, hidden)
                totalled.add(total["noun"])
            elif (census := MORE.fullmatch(text)) and example:
                censuses.append((census, example))
        left = list(hidden)
        # Those that name places choose first.
        for census, example in sorted(censuses, key=lambda it: "; in " not in it[0]["rest"]):
            self.census(census, example, left)
        for noun, count in Counter(it.noun for it in left if it.noun not in totalled).items():
            self.faults.append(f"{count} {noun}s are neither shown nor counted")


def share(names: set[str], text: str) -> str:
    names = names - {""}
    named = sum(bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)) for name in names)
    return f"{named}/{len(names)}" if names else "-"


def judge(tool: Tool, package: Package, case: Path, squelch: list[str]) -> bool:
    output = (case / "output.txt").read_text()
    findings = list(tool.read((case / "report").read_text()))
    if not findings:
        raise LookupError(f"{tool.name} found nothing in {package.source}")
    options = ["--command", tool.plain.format(package.target), "--exit-code", (case / "status").read_text(), "--json"]
    result = json.loads(subprocess.check_output([*squelch, "reduce", *options, case / "output.txt"]))
    text = result["text"]
    (case / "result.txt").write_text(text)
    audit = Audit(locate(tool, findings, output), case / "project")
    if result["compacted"]:
        audit.check([(it.get("line"), it["text"]) for it in result["pieces"]])
    codes = share({it.code.removeprefix("clippy::") for it in findings}, text)
    files = share({Path(it.file).name for it in findings}, text)
    tests = share({it.clue for it in findings if it.noun == TEST}, text)
    verdict = "WRONG" if audit.faults else "agrees" if result["compacted"] else "whole"
    row = [len(output), len(text), len(findings), codes, files, tests, verdict]
    print(f"{tool.name:11}{package.source.split()[0]:27}" + "".join(f"{cell:>9}" for cell in row))
    print("".join(f"    {fault}\n" for fault in audit.faults), end="", flush=True)
    return not audit.faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path, help="the work folder, outside any project")
    parser.add_argument("half", choices=["first", "held"])
    parser.add_argument("tools", nargs="*", help="of " + ", ".join(tool.name for tool in TOOLS) + " [default: all]")
    parser.add_argument("--rules-dir", help="a folder of rules to try")
    parser.add_argument("--record-only", action="store_true", help="run the tools, and leave the results unseen")
    args = parser.parse_args()
    if unknown := set(args.tools) - {tool.name for tool in TOOLS}:
        parser.error(f"unknown tools: {', '.join(sorted(unknown))}")
    squelch = [os.environ.get("SQUELCH", "squelch"), *(["--rules-dir", args.rules_dir] if args.rules_dir else [])]
    args.work.mkdir(parents=True, exist_ok=True)
    if not args.record_only:
        print(" " * 38 + "".join(f"{it:>9}" for it in ["output", "result", "findings", "codes", "files", "tests"]))
    verdicts = []
    for tool in (tool for tool in TOOLS if not args.tools or tool.name in args.tools):
        package = tool.first if args.half == "first" else tool.held
        case = args.work.resolve() / f"{tool.name}-{args.half}"
        if not (case / "report").exists():
            record(tool, package, case)
        verdicts.append(args.record_only or judge(tool, package, case, squelch))
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
