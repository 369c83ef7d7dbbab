from __future__ import annotations

import json
from pathlib import Path

from apis import messages
from drivers.host import Host
from scripted_model import PROMPT, Call

DOWNLOADS = ["MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]


class OpenCode(Host):
    name = "opencode"
    api = messages
    settings_file = ".config/opencode/opencode.json"
    plugin_package = "@opencode-ai/plugin"

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        # OpenCode downloads its plugin types into the settings folder, unless they seem to be there.
        manifest = {"dependencies": {self.plugin_package: "*"}}
        self.write(f".config/{self.name}/package.json", json.dumps(manifest))
        self.write(f".config/{self.name}/package-lock.json", json.dumps({"packages": {"": manifest}}))
        (home / f".config/{self.name}/node_modules").mkdir()

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Runs a command"})

    def launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        provider = {"enabled_providers": ["anthropic"], "provider": {"anthropic": {"options": {"baseURL": url}}}}
        return [self.name, "run", PROMPT], {
            "ANTHROPIC_API_KEY": "dummy",
            f"{self.name.upper()}_CONFIG_CONTENT": json.dumps(provider),
            **{f"{self.name.upper()}_DISABLE_{download}": "1" for download in DOWNLOADS},
        }
