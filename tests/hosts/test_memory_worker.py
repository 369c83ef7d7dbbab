"""The server backend against the real AgentMemory worker, and each of that worker's traps."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import memory_worker
import pytest


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    with memory_worker.running(tmp_path_factory.mktemp("worker")) as started:
        yield started


@dataclass
class Provider:
    """One provider process, spoken to as the shim speaks to it."""

    process: subprocess.Popen
    home: Path
    variables: dict

    def call(self, method, author=None, **fields):
        start = {"hermes_home": str(self.home), "platform": "cli", "agent_context": "primary"}
        start["workspace"] = str(self.home / "alpha")
        arguments = {"method": method, "variables": self.variables, "start": start, "author": author, **fields}
        event = {"protocol": 1, "id": 1, "event": "memory", "home": str(self.home), "arguments": arguments}
        print(json.dumps(event), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())["result"]

    def tool(self, name, author=None, **arguments):
        return self.call("tool", author, name=name, arguments=arguments)["value"]

    def recall(self, query, **arguments):
        return [record["content"] for record in self.tool("memory_recall", query=query, **arguments)["results"]]

    def turn(self, user, assistant):
        assert self.call("sync_turn", session="s1", user=user, assistant=assistant)["failure"] is None

    def mirror(self, action, content, previous=None):
        return self.call("memory_write", action=action, target="memory", content=content, previous_content=previous)

    def command(self, *args):
        argv = [self.process.args[0], "memory", "--project", "alpha", *args]
        env = {"HOME": str(self.home), "HERMES_HOME": str(self.home), **self.variables}
        return subprocess.run(argv, env=env, capture_output=True, text=True)

    def export(self):
        return json.loads(self.command("export").stdout)


@pytest.fixture
def provider(squelch, worker, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([squelch, "hook", "hermes", "--serve"], env={"HOME": str(tmp_path)}, **pipes) as process:
        yield Provider(process, tmp_path, worker.variables)


def test_titles_and_prefetch_keep_to_the_project_and_show_saved_memories(provider):
    provider.tool("memory_save", content="quokka listens on 8443")
    provider.tool("memory_save", content="quokka is a beta secret", project="beta")
    provider.tool("memory_save", author="43", content="quokka belongs to somebody else")
    found = provider.tool("memory_search", query="quokka")["results"]
    assert [record["title"] for record in found] == ["quokka listens on 8443"]
    assert provider.call("prefetch", query="quokka")["value"].endswith(") quokka listens on 8443")


def test_a_layer_can_be_asked_for(provider):
    provider.tool("memory_save", content="dingo saved")
    provider.turn("dingo", "said")
    assert provider.recall("dingo", targetLayer="memory") == ["dingo saved"]
    assert provider.recall("dingo", targetLayer="observation") == ["dingo | said"]


def test_a_replacement_is_recalled_and_the_old_text_is_not(provider):
    provider.mirror("add", "wallaby ships on Tuesday")
    for old, new in [("Tuesday", "Friday"), ("Friday", "Monday")]:
        assert provider.mirror("replace", f"wallaby ships on {new}", f"wallaby ships on {old}")["failure"] is None
        assert provider.recall("wallaby") == [f"wallaby ships on {new}"]
        assert provider.recall(old) == []


def test_a_record_that_another_client_evolved_is_not_forked(provider, worker):
    provider.mirror("add", "koala ships on Tuesday")
    worker.ask("evolve", {"memoryId": provider.export()["memories"][0]["id"], "newContent": "koala is theirs now"})
    assert "already replaced" in provider.mirror("replace", "koala is mine", "koala ships on Tuesday")["failure"]
    assert [record["content"] for record in provider.export()["memories"]] == ["koala is theirs now"]


def test_a_near_copy_supersedes_only_its_own_identitys_memory(provider):
    text = "The numbat cache must be cleared before every nightly integration test run starts"
    provider.tool("memory_save", content=text)
    assert provider.tool("memory_save", author="43", content=f"{text} today")["success"]
    assert (provider.recall("numbat"), provider.recall("numbat", author="43")) == ([text], [f"{text} today"])


def test_a_repeated_question_keeps_its_new_answer(provider):
    provider.turn("which port does bilby use", "8443")
    provider.turn("which port does bilby use", "now 9443")
    assert len(provider.recall("bilby")) == 2


@pytest.mark.parametrize("filler", ["word", "é😀"])
def test_every_word_of_a_long_turn_can_be_recalled(provider, filler):
    words = [f"{filler} platypus{number:03}" for number in range(110)]
    provider.turn(" ".join(words[:10]), " ".join(words[10:]))
    assert [word for word in words if not any(word[-11:] in text for text in provider.recall(word[-11:]))] == []


def test_a_full_session_is_continued_and_every_part_is_completed(provider, worker):
    for number in range(memory_worker.SESSION_CAP + 1):
        provider.turn(f"galah {number}", "answer")
    assert len(provider.recall("galah", limit=100)) == memory_worker.SESSION_CAP + 1
    assert provider.call("end_sessions")["failure"] is None
    sessions = worker.ask(f"sessions?agentId={provider.export()['agentId']}")["sessions"]
    assert [session["status"] for session in sessions] == ["completed", "completed"]


def test_forget_deletes_memories_and_turns_of_its_own_scope_only(provider):
    theirs = provider.tool("memory_save", author="43", content="emu of another author")["memory"]["id"]
    provider.tool("memory_save", content="emu saved")
    provider.turn("emu", "said")
    assert provider.command("forget", theirs).returncode == 2
    assert provider.command("forget", *(record["id"] for record in provider.export()["memories"])).returncode == 0
    assert (provider.recall("emu"), provider.recall("emu", author="43")) == ([], ["emu of another author"])


@pytest.mark.parametrize("secret", ["", "wrong"])
def test_a_missing_or_wrong_credential_is_an_error(provider, secret):
    provider.variables["AGENTMEMORY_SECRET"] = secret
    assert provider.tool("memory_save", content="quokka")["errorCode"] == "authentication"
    refused = provider.command("recall", "quokka")
    assert (refused.returncode, refused.stdout) == (2, "") and "401" in refused.stderr


def test_a_server_that_has_died_is_an_error_and_nothing_is_saved_elsewhere(provider, tmp_path_factory):
    with memory_worker.running(tmp_path_factory.mktemp("mortal")) as mortal:
        provider.variables = mortal.variables
        assert provider.tool("memory_save", content="quokka")["success"]
    assert provider.tool("memory_save", content="quokka")["errorCode"] == "unavailable"
    assert provider.tool("memory_recall", query="quokka")["errorCode"] == "unavailable"
    assert not list(provider.home.rglob("*.db"))
