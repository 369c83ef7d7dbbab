from __future__ import annotations

from pathlib import Path
from uuid import uuid4

from apis import messages
from drivers.host import SLOW_LAUNCHERS, Host
from scripted_model import PROMPT, Call


class OpenClaw(Host):
    name = "openclaw"
    api = messages
    settings_file = ".openclaw/openclaw.json"
    launchers = SLOW_LAUNCHERS

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        defaults = {"workspace": str(self.project), "model": {"primary": "scripted/model"}, "skipBootstrap": True}
        self.merge_settings(
            {"agents": {"defaults": defaults}, "update": {"checkOnStart": False}, "tools": {"codeMode": False}}
        )

    def shell(self, command: str) -> Call:
        return Call("exec", {"command": command, "yieldMs": 60_000})

    def launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        models = [{"id": "model", "name": "Scripted", "contextWindow": 200_000, "maxTokens": 4096}]
        provider = {"baseUrl": url, "api": "anthropic-messages", "apiKey": "dummy", "models": models}
        self.merge_settings({"models": {"providers": {"scripted": provider}}})
        # Without an id, it goes on with the last conversation.
        return ["openclaw", "agent", "--local", "--session-id", str(uuid4()), "--message", PROMPT], {}
