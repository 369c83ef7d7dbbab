"""In a real Hermes, nothing is lost for good, and nothing is added or stored against the user's wish."""

from __future__ import annotations

import json

from conftest import Profile
from hermes_drive import parse_result
from test_hermes import PATIENT, terminal

# Hermes masks the second, and does not know the first.
KEY, TOKEN = "sb_" + "secret_Q7Rt1Kp5Wd9Hn2BcXv3Lm", "ghp_" + "a1B2c3" * 6
MAKEFILE = f"""\
build:
\t@seq -f 'compiling first_%g.o' 1 300
\t@echo 'compiling with key {KEY}'
\t@echo 'compiling with key {TOKEN}'
\t@seq -f 'compiling second_%g.o' 1 300
"""
BUILD = terminal("make build")
REMOTE = """
import json, sys
import model_tools
from squelch.child import Child
from squelch.hooks import Hooks
model_tools._last_resolved_tool_names = ["terminal"]
call = {"tool_name": "terminal", "args": {"command": "make"}, "session_id": "s", "tool_call_id": "c"}
print(json.dumps(Hooks(Child()).callback("transform_tool_result")(result=sys.stdin.read(), **call)))
"""


def test_a_key_that_is_cut_reaches_the_model_as_hermes_would_show_it(profile: Profile) -> None:
    (profile.work / "Makefile").write_text(MAKEFILE)
    output = parse_result(profile.run([BUILD], PATIENT | {"SQUELCH_MODE": "head_tail"})["tool_results"][0])["output"]
    assert KEY in output and TOKEN not in output and output.count("masked in the record") == 2, output


def test_a_remote_backend_without_our_tools_keeps_its_output(profile: Profile) -> None:
    result = json.dumps({"output": "".join(f"compiling unit_{n}.o\n" for n in range(2000)), "exit_code": 0})

    def replacement(backend: str) -> object:
        plugins = str(profile.home / "plugins")
        done = profile.command(profile.python, "-c", REMOTE, stdin=result, PYTHONPATH=plugins, TERMINAL_ENV=backend)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    assert " inspect " in str(replacement("local"))
    assert replacement("ssh") is None


def test_a_typo_in_the_settings_changes_and_stores_nothing(profile: Profile) -> None:
    profile.install("--memory")
    (profile.work / "Makefile").write_text(MAKEFILE)
    settings = profile.home / "drive-home/.config/squelch/config.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text("[hermes]\nevidnce = false\n")
    before = set(profile.data.rglob("*"))
    seen = profile.run([BUILD, terminal("make build; echo again")], PATIENT)
    assert [result.count("compiling") for result in seen["tool_results"]] == [602, 602]
    assert set(profile.data.rglob("*")) == before
    assert "evidnce" not in json.dumps(seen["requests"])
    # Hermes loads the plugin a second time as its memory provider.
    assert seen["stderr"].count("Squelch: nothing is changed or stored") in (1, 2), seen["stderr"]


def test_one_common_word_recalls_nothing(profile: Profile) -> None:
    # The scripted user says "Run the scripted steps."
    related, unrelated = "The scripted steps need port 8443", "The hotel has steep steps"
    profile.install("--memory")
    for fact in related, unrelated:
        profile.command(profile.squelch, "memory", "save", fact).check_returncode()
    seen = profile.run([("memory_recall", {"query": "scripted steps"})], PATIENT)
    first = json.dumps(seen["requests"][0])
    assert related in first and unrelated not in first
    assert unrelated in seen["tool_results"][0]
