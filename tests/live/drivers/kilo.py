from __future__ import annotations

from drivers.opencode import OpenCode


class Kilo(OpenCode):
    name = "kilo"
    settings_file = ".config/kilo/kilo.json"
    plugin_package = "@kilocode/plugin"

    def launch(self, url: str) -> tuple[list[str], dict[str, str]]:
        argv, variables = super().launch(url)
        return argv, {**variables, "KILO_TELEMETRY_LEVEL": "off"}
