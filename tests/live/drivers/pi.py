from __future__ import annotations

import json

from apis import messages
from drivers.host import Host
from scripted_model import PROMPT, Call


class Pi(Host):
    name = "pi"
    api = messages
    settings_file = ".pi/agent/settings.json"

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command})

    def launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        self.write(".pi/agent/models.json", json.dumps({"providers": {"anthropic": {"baseUrl": url}}}))
        return ["pi", "-p", PROMPT], {"ANTHROPIC_API_KEY": "dummy", "PI_OFFLINE": "1"}
