"""The other hosts in which a model can call tools from a script: the script gets each result whole."""

from __future__ import annotations

from pathlib import Path

import checks
from drivers.claude_code import ClaudeCode
from drivers.opencode import OpenCode
from drivers.pi import Pi
from scripted_model import Call

# An MCP server whose one tool returns 900 lines.
SERVER = """\
import json, sys
text = "\\n".join(f"row {number} of the ledger, which has many" for number in range(900))
for request in map(json.loads, sys.stdin):
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "ledger", "version": "1"}}
    results = {
        "initialize": {"protocolVersion": "2025-06-18", **about},
        "tools/list": {"tools": [{"name": "rows", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": text}]},
    }
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}))
"""


def test_a_script_in_pi_counts_a_commands_lines(home: Path) -> None:
    host = Pi(home)
    host.merge_settings({"defaultTools": ["+codemode"]})
    host.install()
    script = "text('counted ' + (await tools.bash({command: 'make build'})).output.trim().split('\\n').length)"
    counted, built = host.play([Call("codemode", {"code": script}), "make build"]).results
    assert "counted 3001" in counted.text
    checks.assert_compact_success(built)


def test_a_script_in_opencode_counts_an_mcp_tools_lines_at_lean(home: Path) -> None:
    host = OpenCode(home)
    server = ["python3", "-u", str(host.write("server.py", SERVER))]
    host.merge_settings({"mcp": {"ledger": {"type": "local", "command": server}}})
    host.write(".config/squelch/config.toml", "level = 'lean'\n")
    host.install()
    (direct,) = host.play([Call("ledger_rows", {})]).results
    assert "[squelch" in direct.text
    host.environment["OPENCODE_EXPERIMENTAL_CODE_MODE"] = "1"
    script = "return 'counted ' + (await tools.ledger.rows({})).split('\\n').length"
    (counted,) = host.play([Call("execute", {"code": script})]).results
    assert "counted 900" in counted.text


def test_nothing_is_cut_once_claude_codes_code_mode_is_asked_for(home: Path) -> None:
    """Claude Code offers no scripts to a model behind another address, so this shows only that Squelch stays out."""
    host = ClaudeCode(home)
    host.environment["CLAUDE_CODE_EXPERIMENTAL_CODE_MODE"] = "1"
    host.install()
    built, failed = host.play(["make build LINES=900", "make test LINES=150"], ["--allowedTools", "Bash"]).results
    assert [len(checks.OBJECT_FILE.findall(result.text)) for result in (built, failed)] == [900, 300]
