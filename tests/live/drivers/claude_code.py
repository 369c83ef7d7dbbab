from __future__ import annotations

from apis import messages
from drivers.host import Host
from scripted_model import PROMPT, Call


class ClaudeCode(Host):
    name = "claude-code"
    api = messages
    settings_file = ".claude/settings.json"

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        return ["claude", "-p", PROMPT], {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
