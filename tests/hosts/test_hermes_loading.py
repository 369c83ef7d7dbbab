"""A real Hermes loads the plugin from an entry point, as it does from the wheel."""

from __future__ import annotations

import shutil

import pytest
from conftest import PLUGIN, Profile

REGISTERED = """
from hermes_cli import plugins
plugins.discover_plugins()
result = '{"output": "%s", "exit_code": 1}' % ("step is done\\\\n" * 900)
replies = plugins.invoke_hook("transform_tool_result", tool_name="terminal", args={}, result=result)
print(sum("[squelch" in reply for reply in replies))
"""


@pytest.mark.parametrize("keep_folder", [False, True], ids=["wheel", "both"])
def test_an_entry_point_compacts_once(profile: Profile, keep_folder: bool) -> None:
    folder, site = profile.home / "plugins" / "squelch", profile.work / "site"
    shutil.copytree(PLUGIN, site / "squelch_hermes")
    about = site / "squelch_hermes-0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: squelch-hermes\nVersion: 0\n")
    (about / "entry_points.txt").write_text("[hermes_agent.plugins]\nsquelch = squelch_hermes\n")
    if not keep_folder:
        shutil.rmtree(folder)
    done = profile.command(profile.python, "-c", REGISTERED, PYTHONPATH=str(site), SQUELCH_HERMES_TIMEOUT_MS="25000")
    assert done.stdout.splitlines()[-1:] == ["1"], done.stdout + done.stderr
