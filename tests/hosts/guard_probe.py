"""Runs inside Hermes' interpreter: makes looping calls through its real dispatch, with a stand-in for the human.

Reads {"content": ..., "answers": [...]} and prints, for each answer, whether it was asked for and the file was written.
"""

import json
import sys
from pathlib import Path

import model_tools
from hermes_cli.plugins import discover_plugins
from tools.terminal_tool import set_approval_callback


def attempt(target: Path, content: str, answer: str) -> dict[str, object]:
    prompts = []

    def human(_command: str, description: str, **_: object) -> str:
        prompts.append(description)
        if answer == "error":
            raise RuntimeError("the prompt broke")
        return answer

    set_approval_callback(human)
    model_tools.handle_function_call("write_file", {"path": str(target), "content": content}, session_id="s")
    return {"prompts": prompts, "written": target.exists() and target.read_text() == content}


if __name__ == "__main__":
    plan = json.load(sys.stdin)
    discover_plugins()
    steps = enumerate(plan["answers"])
    print(json.dumps([attempt(Path.cwd() / f"{index}.txt", plan["content"], answer) for index, answer in steps]))
