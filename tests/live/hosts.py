"""Runs a real agent host headless, in a scratch home with a cleared environment, against the scripted model."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scripted_model import Json, Script, Step, serve

LAUNCHERS = Path(__file__).parent / "node_modules/.bin"
SETTINGS = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}

GEMINI_OFFLINE = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}

CODEX_OFFLINE = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", wire_api = "responses" }}
"""


@dataclass
class Host:
    name: str
    home: Path

    def __post_init__(self) -> None:
        self.project.mkdir(parents=True)
        if self.name == "gemini":
            self.merge_settings(GEMINI_OFFLINE)

    @property
    def project(self) -> Path:
        return self.home / "project"

    @property
    def environment(self) -> dict[str, str]:
        node = shutil.which("node")
        assert node, "the hosts need Node.js on PATH"
        return {"HOME": str(self.home), "PATH": f"{os.path.dirname(node)}:/usr/bin:/bin", "SHELL": "/bin/bash"}

    def write(self, name: str, text: str) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def settings(self) -> Json:
        path = self.home / SETTINGS[self.name]
        return dict(json.loads(path.read_text())) if path.exists() else {}

    def merge_settings(self, values: Json) -> None:
        self.write(SETTINGS[self.name], json.dumps({**self.settings(), **values}, indent=2))

    def play(self, steps: Sequence[Step], flags: Sequence[str] = ()) -> list[str]:
        """What the model was sent for each command."""
        script = Script(steps)
        with serve(script) as url:
            argv, variables = self._launch(url)
            offline = {"HTTPS_PROXY": url, "HTTP_PROXY": url, "NO_PROXY": "127.0.0.1"}
            run = subprocess.run(
                [LAUNCHERS / argv[0], *argv[1:], *flags],
                env={**self.environment, **offline, **variables},
                cwd=self.project,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=300,
                check=False,
            )
        assert len(script.results) == len(steps), f"{script.results}\n{run.stdout[-2000:]}\n{run.stderr[-2000:]}"
        return script.results

    def _launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        if self.name == "claude-code":
            quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
            return ["claude", "-p", "go", "--model", "scripted"], {
                "ANTHROPIC_BASE_URL": url,
                "ANTHROPIC_API_KEY": "dummy",
                **quiet,
            }
        if self.name == "codex":
            self.write(".codex/config.toml", CODEX_OFFLINE.format(url=url))
            return ["codex", "exec", "go", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"], {}
        variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return ["gemini", "-p", "go", "-m", "gemini-2.5-flash", "--allowed-tools", "run_shell_command"], variables
