from __future__ import annotations

import json
from pathlib import Path

from apis import generate_content
from drivers.host import Host
from scripted_model import PROMPT, Call, Json

OFFLINE: Json = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Gemini(Host):
    name = "gemini"
    api = generate_content
    settings_file = ".gemini/settings.json"

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        self.merge_settings(OFFLINE)
        self.write(".gemini/trustedFolders.json", json.dumps({str(self.project): "TRUST_FOLDER"}))

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        # Gemini CLI otherwise starts itself a second time, with a larger heap.
        once = {"GEMINI_CLI_NO_RELAUNCH": "true"}
        return ["gemini", "-p", PROMPT], {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy", **once}
