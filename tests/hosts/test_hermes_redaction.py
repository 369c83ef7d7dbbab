"""What the plugin recovers goes through the real Hermes' redactor before the model sees it."""

import json

from conftest import Profile

# Hermes takes this for a phone number, and Squelch does not.
NUMBER = "+4912345"
PROBE = """
import json, re, sys
from squelch.child import Child
from squelch.hooks import Hooks
hooks = Hooks(Child())
call = {"tool_name": "terminal", "args": {"command": "./dial"}, "session_id": "s", "tool_call_id": "c"}
result = hooks.callback("transform_tool_result")(result=sys.stdin.read(), **call)
read = {"evidence_id": re.search(r"ev_\\w+", result)[0], "start_line": 501, "end_line": 501}
print(json.dumps([json.loads(result)["output"], hooks.tool("squelch_inspect")(read, session_id="s")]))
"""


def test_a_recovered_line_is_masked_as_hermes_would_mask_it(profile: Profile) -> None:
    steps = "".join(f"step {number} of the long and dull build is done\n" for number in range(500))
    spill = profile.home / "cache" / "terminal-output" / "raw.log"
    spill.parent.mkdir(parents=True)
    spill.write_text(f"{steps}error: cannot call {NUMBER} now\n{steps}")
    cut = "\n\n... [OUTPUT TRUNCATED - 30 chars omitted out of 44,000 total] ...\n\n"
    result = {"output": steps + cut + steps, "exit_code": 1, "full_output_path": str(spill)}
    done = profile.command(
        profile.python, "-c", PROBE, stdin=json.dumps(result), PYTHONPATH=str(profile.home / "plugins")
    )
    assert done.returncode == 0, done.stderr
    for shown in json.loads(done.stdout):
        assert "error: cannot call +4" in shown and NUMBER not in shown, shown
