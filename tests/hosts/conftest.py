"""Fixtures for tests that drive the real Hermes.

SQUELCH              the binary under test (default: target/debug/squelch)
SQUELCH_TEST_HERMES  the `hermes` programs to test against, as a path list
"""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hermes_drive
import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
PLUGIN = REPOSITORY / "cli" / "src" / "hosts" / "hermes" / "plugin"
HERMES_PROGRAMS = [Path(path) for path in os.environ.get("SQUELCH_TEST_HERMES", "").split(os.pathsep) if path]


@dataclass
class Profile:
    """A scratch Hermes home, and a folder for the agent to work in."""

    squelch: Path
    hermes: Path
    home: Path
    work: Path

    @property
    def data(self) -> Path:
        return self.home / "plugin-data" / "squelch"

    @property
    def python(self) -> Path:
        """The interpreter that has this Hermes installed."""
        return self.hermes.with_name("python")

    def command(self, *argv: str | Path, stdin: str = "", **env: str) -> subprocess.CompletedProcess[str]:
        """Runs a program in this profile, with nothing of the caller's environment but PATH."""
        user = self.home / "drive-home"
        user.mkdir(parents=True, exist_ok=True)
        base = {
            "HOME": str(user),
            "HERMES_HOME": str(self.home),
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "LANG": "C.UTF-8",
            "PATH": f"{self.hermes.parent}{os.pathsep}{os.environ['PATH']}",
        }
        return subprocess.run(
            argv, input=stdin, env=base | env, cwd=self.work, capture_output=True, text=True, timeout=300
        )

    def install(self, *flags: str) -> Profile:
        done = self.command(self.squelch, "install", "hermes", *flags)
        assert done.returncode == 0, done.stdout + done.stderr
        return self

    def run(self, calls: list[Any], env: dict[str, str] | None = None, **options: Any) -> dict[str, Any]:
        """Plays tool calls through one conversation. See `hermes_drive.run` for the options and the result."""
        options = {"cwd": self.work, "timeout": 400} | options
        seen: dict[str, Any] = hermes_drive.run(self.hermes, self.home, calls, env, **options)
        assert seen["ok"], f"{seen['returncode']}\n{seen['stdout']}\n{seen['stderr']}"
        return seen


@pytest.fixture(scope="session")
def squelch() -> Path:
    binary = Path(os.environ.get("SQUELCH") or REPOSITORY / "target" / "debug" / "squelch").absolute()
    if not binary.is_file():
        pytest.fail(f"{binary} does not exist: run `cargo build`, or set SQUELCH")
    return binary


def _version(program: Path | None) -> str:
    found = program and next(program.parent.parent.glob("lib/*/site-packages/hermes_agent*.dist-info"), None)
    return found.stem.split("-")[1] if found else "unknown"


@pytest.fixture(scope="session", params=HERMES_PROGRAMS or [None], ids=_version)
def hermes(request: pytest.FixtureRequest) -> Path:
    program: Path | None = request.param
    if program is None or not program.is_file():
        pytest.fail("set SQUELCH_TEST_HERMES to the `hermes` programs to test against")
    return program.absolute()


@pytest.fixture(scope="session")
def new_profile(squelch: Path, hermes: Path, tmp_path_factory: pytest.TempPathFactory) -> Callable[[], Profile]:
    """Makes empty profiles. Fixtures of any scope can use it, to share one run among many tests."""

    def make() -> Profile:
        folder = tmp_path_factory.mktemp("profile")
        made = Profile(squelch, hermes, folder / "hermes home", folder / "work")
        made.home.mkdir()
        made.work.mkdir()
        return made

    return make


@pytest.fixture
def profile(new_profile: Callable[[], Profile]) -> Profile:
    """A fresh profile with the plugin installed and enabled."""
    return new_profile().install()
