from __future__ import annotations

import json

from apis import responses
from drivers.host import Host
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

    def shell(self, command: str) -> Call:
        """The default model has no shell tool of its own, and calls one from a script."""
        return Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))")

    def launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        provider = f'model_providers.scripted={{name="scripted", base_url="{url}/v1", wire_api="responses"}}'
        overrides = [f"--config={setting}" for setting in [*OFFLINE, provider]]
        return ["codex", "exec", PROMPT, "--skip-git-repo-check", "--dangerously-bypass-hook-trust", *overrides], {}
