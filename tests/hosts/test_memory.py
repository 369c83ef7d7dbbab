"""Memory through the real Hermes, on the embedded backend and on the real AgentMemory worker."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import memory_worker
import pytest
from hermes_drive import parse_result

# It shares words with the one message that the scripted user sends, so that prefetch finds it.
FACT = "The quokka scripted steps need port 8443"
NATIVE = "Numbat builds run on Tuesday"
RECALL = ("memory_recall", {"query": "quokka"})


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    with memory_worker.running(tmp_path_factory.mktemp("worker")) as started:
        yield started


@pytest.fixture(scope="module", params=["embedded", "server"])
def with_memory(request, new_profile):
    def make():
        profile = new_profile()
        if request.param == "server":
            request.getfixturevalue("worker").configure(profile.home)
        profile.install("--memory")
        assert json.loads((profile.data / "memory.json").read_text())["backend"] == request.param
        return profile

    return make


@pytest.fixture(scope="module")
def remembering(with_memory):
    """A profile after one whole conversation, and what the model saw in it."""
    profile = with_memory()
    calls = [
        ("memory_save", {"content": FACT}),
        ("terminal", {"command": "echo wombat"}),
        ("memory", {"action": "add", "target": "memory", "content": NATIVE}),
    ]
    return profile, profile.run(calls, final_text="The echidna job is finished")


def contents(answer):
    answer = parse_result(answer) if isinstance(answer, str) else answer
    assert answer["success"], answer
    return [record["content"] for record in answer["results"]]


def sent(seen, role):
    return json.dumps([message for message in seen["requests"][0]["messages"] if message["role"] == role])


def test_a_conversation_stores_its_saves_mirrors_and_turn_but_no_tool_output(remembering, worker):
    profile, seen = remembering
    assert {"memory_save", "memory_recall", "memory_search"} <= set(seen["tool_names"])
    assert "Call memory_recall" in sent(seen, "system")
    assert "squelch-memory" in sent(seen, "system") and "squelch-evidence" in sent(seen, "system")
    export = json.loads(profile.command(profile.squelch, "memory", "export").stdout)
    stored, sessions = export["memories"], worker.ask(f"sessions?agentId={export['agentId']}")["sessions"]
    is_embedded = (profile.data / "memory.db").exists()
    assert {session["status"] for session in sessions} == (set() if is_embedded else {"completed"})
    turn = "Run the scripted steps. | The echidna job is finished"
    assert [record["content"] for record in stored][:3] == [FACT, NATIVE, turn]
    assert "wombat" not in json.dumps(stored)
    assert not seen["outbound"]


def test_the_next_process_recalls_it_unasked_and_by_tool(remembering):
    profile, first = remembering
    native = next(schema for schema in first["tool_schemas"] if schema["name"] == "memory")
    # A Hermes with `patch` reports the entry that it replaced, and only that lets the earlier record go.
    patches = "patch" in native["parameters"]["properties"]["action"]["enum"]
    replacement = {"target": "memory", "old_text": NATIVE, "content": "Numbat moved to Friday"}
    replacement["action"] = "patch" if patches else "replace"
    calls = [RECALL, ("memory_search", {"query": "echidna"}), ("memory", replacement)]
    seen = profile.run([*calls, ("memory_recall", {"query": "numbat"})])
    recalled, searched, replaced, numbat = seen["tool_results"]
    assert FACT in sent(seen, "user") and FACT not in sent(seen, "system")
    assert contents(recalled) == [FACT]
    assert "echidna" in parse_result(searched)["results"][0]["title"]
    assert parse_result(replaced)["success"], replaced
    assert sorted(contents(numbat)) == ([] if patches else [NATIVE]) + ["Numbat moved to Friday"]


def test_another_project_recalls_nothing_unless_it_names_the_first(remembering, tmp_path):
    profile, _ = remembering
    calls = [RECALL, ("memory_recall", {"query": "quokka", "project": profile.work.name})]
    # A Hermes that knows this setting runs the provider in another process and folder, which must not matter.
    seen = profile.run(calls, cwd=tmp_path, config={"plugins": {"enabled": ["squelch"], "isolation": "host"}})
    assert parse_result(seen["tool_results"][0])["project"] == tmp_path.name
    assert "8443" not in sent(seen, "user")
    assert [contents(answer) for answer in seen["tool_results"]] == [[], [FACT]]


def test_another_profile_in_the_same_project_recalls_nothing(remembering, with_memory):
    other = replace(with_memory(), work=remembering[0].work)
    if (database := remembering[0].data / "memory.db").exists():
        shutil.copy(database, other.data)  # so that the identity, and not only the file, keeps them apart
    seen = other.run([RECALL])
    assert "8443" not in sent(seen, "user")
    assert contents(seen["tool_results"][0]) == []


def play(profile, *steps):
    done = profile.command(profile.python, Path(__file__).with_name("memory_gateway.py"), stdin=json.dumps(steps))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_gateway_authors_never_share_or_inherit_memory(with_memory):
    everything = ("memory_recall", {"query": "quokka wombat numbat bilby"})
    *_, nobody, _, first, second, outside = play(
        with_memory(),
        ("start", "42"),
        ("hold_captures",),
        ("turn", "42", "wombat", "memory_save", {"content": FACT}),
        ("turn", "43", "numbat"),
        ("turn", None, "bilby quokka", *RECALL),
        ("release_captures",),
        ("turn", "42", "quokka?", *everything),
        ("turn", "43", "quokka?", *everything),
        ("call_outside_any_turn", *RECALL),
    )

    def earlier(turn):
        return sorted(text for text in contents(turn["answer"]) if not text.startswith("quokka?"))

    assert earlier(first) == [FACT, "wombat | noted"]
    assert FACT in first["prefetched"] and FACT in first["compressed"]
    assert earlier(second) == ["numbat | noted"]
    assert FACT not in second["prefetched"] + second["compressed"]
    assert (nobody["prefetched"], nobody["compressed"], nobody["answer"]["errorCode"]) == ("", "", "no_identity")
    assert outside["errorCode"] == "invalid_configuration"


def test_hermes_own_wizard_and_status_work(new_profile, worker):
    profile = new_profile().install("--memory")
    status = profile.command(profile.hermes, "memory", "status").stdout
    assert "available ✓" in status and "in use: embedded" in status, status

    # Only the full-screen menus are replaced; the prompts read stdin.
    script = """
from hermes_cli import memory_setup
def choose(title, items, **_):
    return next(index for index, (label, _) in enumerate(items) if label in ("squelch", "server"))
memory_setup._curses_select = choose
memory_setup.cmd_setup(None)
"""
    done = profile.command(profile.python, "-c", script, stdin=f"{worker.url}/\n{memory_worker.SECRET}\nnamed\n")
    assert done.returncode == 0 and "Failed" not in done.stdout, done.stdout + done.stderr
    saved = json.loads(profile.command(profile.squelch, "memory", "save", "--json", FACT).stdout)["memory"]
    assert worker.ask(f"memories/{saved['id']}")["memory"]["project"] == "named"
    files = [Path(folder, name) for folder, _, names in os.walk(profile.home) for name in names if name != "squelch"]
    assert [path.name for path in files if memory_worker.SECRET.encode() in path.read_bytes()] == [".env"]
