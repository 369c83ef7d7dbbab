from __future__ import annotations

import json
import os
from hashlib import sha256
from pathlib import Path

from apis import responses
from drivers.host import SLOW_LAUNCHERS, Host
from scripted_model import PROMPT, Call

OFFLINE = [
    'model_provider="scripted"',
    "check_for_update_on_startup=false",
    "analytics.enabled=false",
    "feedback.enabled=false",
    "features.plugins=false",
    "features.apps=false",
]


class Codex(Host):
    name = "codex"
    api = responses
    settings_file = ".codex/hooks.json"
    # As after a review with /hooks.
    trusts_hooks = True
    # The default model has no shell tool of its own, and calls one from a script.
    calls_directly = False

    def shell(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command}) if self.calls_directly else self.script(cmd=command)

    def script(self, tool: str = "exec_command", **arguments: object) -> Call:
        return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}))")

    def launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        provider = f'model_providers.scripted={{name="scripted", base_url="{url}/v1", wire_api="responses"}}'
        overrides = [f"--config={setting}" for setting in [*OFFLINE, provider]]
        trust = ["--dangerously-bypass-hook-trust"] if self.trusts_hooks else []
        return ["codex", "exec", PROMPT, "--skip-git-repo-check", *trust, *overrides], {}

    def sandbox_folder(self) -> Path:
        """Where Squelch keeps the data of this home's sandboxed commands."""
        which = sha256(f"{self.home.resolve()}/.local/share/squelch\0".encode()).hexdigest()[8:16]
        return Path(f"/tmp/squelch-{os.geteuid()}-{which}")


class OldestCodex(Codex):
    launchers = SLOW_LAUNCHERS
