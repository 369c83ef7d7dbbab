"""Runs a real agent host headless, in a scratch home with a cleared environment, against the scripted model."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

import project
from scripted_model import PROMPT, SUBAGENT_PROMPT, Api, Call, Json, Model, Result, Script, Step, serve

LAUNCHERS = Path(__file__).parents[1] / "node_modules/.bin"
SLOW_LAUNCHERS = Path(__file__).parents[1] / "slow/node_modules/.bin"
SQUELCH = Path(os.environ.get("SQUELCH") or Path(__file__).parents[3] / "target/debug/squelch").absolute()
# Only a host that hangs takes this long.
DEADLINE_SECONDS = 240


@dataclass
class Run:
    results: list[Result]
    subagent_results: list[Result]
    requests: list[Json]
    # What the host printed for the user.
    screen: str


class Host(ABC):
    # As `squelch install` takes it.
    name: ClassVar[str]
    api: Api
    # The JSON file that `merge_settings` edits, below the home.
    settings_file: ClassVar[str]
    launchers: ClassVar[Path] = LAUNCHERS

    def __init__(self, home: Path) -> None:
        self.home = home
        self.project = home / "project"
        self.project.mkdir(parents=True)
        project.create(self.project)
        self.environment = {"HOME": str(home), "PATH": f"{self.launchers}:/usr/bin:/bin", "SHELL": "/bin/bash"}

    @abstractmethod
    def shell(self, command: str) -> Call:
        """The call with which this host's default model runs a command."""

    @abstractmethod
    def launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        """The command line and variables that give PROMPT to the default model at `url`."""

    def write(self, name: str, text: str) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def merge_settings(self, values: Json) -> None:
        path = self.home / self.settings_file
        settings = json.loads(path.read_text()) if path.exists() else {}
        self.write(self.settings_file, json.dumps({**settings, **values}, indent=2))

    def install(self, *flags: str) -> str:
        """Installs from a copy that is gone afterwards, as under uvx or npx."""
        with TemporaryDirectory() as folder:
            return self.squelch("install", self.name, *flags, binary=Path(shutil.copy(SQUELCH, folder)))

    def squelch(self, *args: str, binary: Path = SQUELCH, status: int = 0) -> str:
        """Runs Squelch as the user would in a plain shell."""
        return self.run(binary, *args, status=status)

    def run(self, *argv: str | Path, status: int = 0) -> str:
        """`doctor` starts the host to learn its version, so this is offline too."""
        with serve(Model(self.api, {})) as url:
            env = {**self.environment, "HTTPS_PROXY": url, "HTTP_PROXY": url}
            run = subprocess.run(argv, env=env, cwd=self.project, capture_output=True, text=True)
        assert run.returncode == status, run.stdout + run.stderr
        return run.stdout

    def assert_healthy(self) -> None:
        """Also for the host's version, and for what its transcripts show so far."""
        screen = self.squelch("doctor", "--verbose")
        assert screen.startswith("Healthy.") and "is no older than" in screen, screen

    def play(
        self, steps: Sequence[Step], flags: Sequence[str] = (), subagent: Sequence[Step] = (), name: str = "main"
    ) -> Run:
        """One run of the host. A subagent that is given SUBAGENT_PROMPT plays the steps in `subagent`.

        `name` is part of each call's id, so a resumed session needs another.
        """
        main, delegated = Script(name, steps, self.shell), Script("sub", subagent, self.shell)
        model = Model(self.api, {PROMPT: main, SUBAGENT_PROMPT: delegated})
        with serve(model) as url:
            argv, variables = self.launch(url)
            offline = {"HTTPS_PROXY": url, "HTTP_PROXY": url, "NO_PROXY": "127.0.0.1"}
            run = subprocess.run(
                [str(self.launchers / argv[0]), *argv[1:], *flags],
                env={**self.environment, **offline, **variables},
                cwd=self.project,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=DEADLINE_SECONDS,
            )
        if model.error:
            raise model.error
        for script in main, delegated:
            assert len(script.results) == len(script.steps), f"{script.results}\n{run.stdout[-4000:]}"
        return Run(main.results, delegated.results, model.requests, run.stdout)
