"""The npm launcher is as good as the binary itself: same arguments, streams, status and signals."""

from __future__ import annotations

import os
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from builds import only, run

PATIENCE_SECONDS = 120
# It says when it is ready and which signal came, and ends with its stdin if none does.
LISTENER = """
import os, signal, sys
def note(number, _):
    os.write(1, b"got %d\\n" % number)
    os._exit(1)
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, note)
print("ready", flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def prefix(release: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("npm")
    package = only(release, "*.tgz")
    run("npm", "install", "--offline", "--ignore-scripts", "--prefix=.", "--cache=cache", package, cwd=folder)
    return folder


@pytest.fixture(params=["installed", "npx"])
def squelch(request: pytest.FixtureRequest, prefix: Path) -> list[str | Path]:
    if request.param == "npx":
        return ["npx", "--offline", "--no", f"--prefix={prefix}", "--", "squelch"]
    return [prefix / "node_modules" / ".bin" / "squelch"]


def start(home: Path, *argv: str | Path) -> subprocess.Popen[bytes]:
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    return subprocess.Popen(argv, cwd=home, env=env, start_new_session=True, **pipes)


def test_arguments_input_and_status_pass_through(squelch: list[str | Path], tmp_path: Path) -> None:
    word = "two  'words' $HOME"
    with start(tmp_path, *squelch, "wrap", "--", "sh", "-c", 'cat; echo "$0"; exit 7', word) as process:
        out, _ = process.communicate(b"not UTF-8: \xff\n", PATIENCE_SECONDS)
    assert (process.returncode, out) == (7, b"not UTF-8: \xff\n" + word.encode() + b"\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_reaches_the_command(squelch: list[str | Path], number: int, tmp_path: Path) -> None:
    with start(tmp_path, *squelch, "wrap", "--raw", "--", "python3", "-c", LISTENER) as process:
        assert process.stdout.readline() == b"ready\n"
        # npx puts a shell in between, which may pass nothing on. A terminal signals the whole group.
        (os.killpg if squelch[0] == "npx" else os.kill)(process.pid, number)
        assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0]
        assert process.stdout.readline() == b"got %d\n" % number


def test_death_by_a_signal_looks_the_same(squelch: list[str | Path], release: Path, tmp_path: Path) -> None:
    statuses = []
    for program in (squelch, [only(release, "binaries/*/squelch")]):
        with start(tmp_path, *program, "wrap", "--", "sh", "-c", "kill -TERM $$") as process:
            process.communicate(b"", PATIENCE_SECONDS)
        statuses.append(process.returncode if process.returncode >= 0 else 128 - process.returncode)
    assert statuses == [128 + signal.SIGTERM] * 2


def test_a_platform_without_a_binary_is_named(prefix: Path, tmp_path: Path) -> None:
    launcher = shutil.copy(prefix / "node_modules" / "squelch-hermes" / "squelch.js", tmp_path)
    with start(tmp_path, launcher, "--version") as process:
        _, errors = process.communicate(b"", PATIENCE_SECONDS)
    assert process.returncode == 2 and b"has no binary for " in errors
