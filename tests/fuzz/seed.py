#!/usr/bin/env python3
"""Fills corpus/ with a first input for each fuzz target, from the goldens and the rule files."""

import hashlib
import json
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# Short inputs run fast, and the targets use small budgets.
EXCERPT_BYTES = 1500

SHELL_LINES = [
    "cd api && CI=1 pytest -q 2>&1; echo done",
    "{ make all; (cargo test || true); } # both",
    "time ./gradlew test 'a b' \"$HOME\" ${x:-y} $'\\n' \\\n  --info",
    "! npm test && for f in *.c; do gcc $f >>log; done",
    "if [[ -f a && $((1 + 2)) -gt 2 ]]; then make; elif true; then :; else exit 1; fi",
    "case $1 in a|b) make;; *) f() { pytest; };; esac; go test ./...",
    "tee a <<-'END' >/dev/null; make\n\ttext $(date)\n\tEND\npytest",
    "x=(a b) y=`date`; while read -r l; do :; done < <(ls) <<<$x; make",
    "sudo -u me env A=b sh -c 'uv run pytest | tail -5' &",
    "ssh host docker exec app make test |& head",
]
YAML_DOCUMENTS = [
    "# mine\nmodel: x # why\nplugins:\n  enabled:\n    - a\n    - b\n  disabled: []\nmemory:\n  provider: old\n",
    "---\nplugins: {enabled: [a, 'b''s', \"c\\\"\", a]}\nmemory: {provider: ~, size: 1}\n...\n",
    "soul: |+\n  héllo\n\nplugins:\n  enabled: [\na, # first\n]\n  note: >-\n    two\n    lines\n",
    "base: &b {k: 1}\ncopy: *b\nmemory:\n  <<: *b\n  provider:\n    - x\nplugins: &p\n  enabled: !!seq\n  - a\n",
    '\ufeff? plugins\r\n: enabled:\r\n"memory" :\r\n  provider: "one\r\ntwo"',
    "%YAML 1.1\n---\nplugins:\nmemory: null\n\0yes: #no",
]


@dataclass
class Golden:
    name: str
    command: str
    exit_code: int
    output: bytes

    def excerpt(self) -> bytes:
        """Both ends, where a tool names itself and sums up."""
        half = EXCERPT_BYTES // 2
        return self.output if len(self.output) <= EXCERPT_BYTES else self.output[:half] + self.output[-half:]

    def run(self) -> bytes:
        """As `Run::read` takes it: 625 characters, 160 lines, the ending, chunks of 64 bytes, a variant."""
        options = bytes([100, 160, 5 if self.exit_code else 1, 63, len(self.output) % 256])
        return options + self.command.replace("\n", " ").encode() + b"\n" + self.excerpt()

    def envelope(self, form: int) -> str:
        text = self.excerpt().decode(errors="replace")
        result = {"output": text, "exit_code": self.exit_code, "error": None}
        call = {"tool_name": "terminal", "args": {"command": self.command}}
        forms: list[object] = [
            {**result, "command": self.command, "squelch": {"max_lines": 9}},
            {**call, "result": json.dumps(result)},
            {**call, "result": result},
            {**call, "result": text},
            {"tool_name": "tool_call", "args": {"name": "terminal", "arguments": call["args"]}, "result": result},
            {"tool_name": "read_file", "result": result},
            {**call, "stdout": text, "stderr": text[:300], "returncode": self.exit_code},
        ]
        return json.dumps(forms[form % len(forms)], ensure_ascii=form % 2 == 0)


def read_goldens() -> Iterator[Golden]:
    for path in sorted(ROOT.glob("golden/*/case.json")):
        case = json.loads(path.read_bytes())
        output = path.with_name("output.txt").read_bytes()
        yield Golden(path.parent.name, case.get("command") or "", case.get("exit_code") or 0, output)


def rules_with_runs(goldens: list[Golden]) -> Iterator[bytes]:
    for path in sorted(ROOT.glob("rules/**/*.toml")):
        source = path.read_bytes()
        rule = tomllib.loads(source.decode()).get("id")
        if rule:
            own = [golden for golden in goldens if golden.name.startswith(f"{rule}--")]
            yield from (source + b"\0" + golden.run() for golden in (own or goldens)[:2])


def main() -> None:
    goldens = list(read_goldens())
    corpora = {
        "envelope": [golden.envelope(index).encode() for index, golden in enumerate(goldens)],
        "reduction": [golden.run() for golden in goldens],
        "rule": list(rules_with_runs(goldens)),
        "shell": [line.encode() for line in SHELL_LINES + [golden.command for golden in goldens]],
        "yaml": [document.encode() for document in YAML_DOCUMENTS],
    }
    for target, seeds in corpora.items():
        folder = HERE / "corpus" / target
        folder.mkdir(parents=True, exist_ok=True)
        for seed in seeds:
            (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
        print(f"{target}: {len(set(seeds))} seeds")
    # The targets then build with the library versions that the binary ships with.
    shutil.copy(ROOT / "Cargo.lock", HERE)


if __name__ == "__main__":
    main()
