from __future__ import annotations

from apis import messages
from drivers.host import Host
from scripted_model import PROMPT, Call

# With a provider of its own, Copilot CLI must be told a model. This is the first in its list.
DEFAULT_MODEL = "claude-sonnet-5.5"


class Copilot(Host):
    name = "copilot"
    api = messages
    settings_file = ".copilot/settings.json"

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Runs a command"})

    def launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        return ["copilot", "-p", PROMPT], {
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": DEFAULT_MODEL,
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }
