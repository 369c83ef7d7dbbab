"""`squelch mcp` under the official Python SDK's client."""

import asyncio
import json
import re
import subprocess

import memory_worker
import pytest
from mcp import Client, MCPError, StdioServerParameters

EVIDENCE = ["squelch_inspect", "squelch_search", "squelch_status"]
MEMORY = ["memory_save", "memory_recall", "memory_search"]


@pytest.fixture
def converse(squelch, tmp_path):
    """Starts a server and makes calls. Returns the tools' names, then each call's result or protocol error."""

    async def session(args, calls, env, mode):
        server = StdioServerParameters(
            command=str(squelch), args=args, cwd=tmp_path, env={"HOME": str(tmp_path), **env}
        )
        async with Client(server, mode=mode) as client:
            seen = [[tool.name for tool in (await client.list_tools()).tools]]
            for call in calls:
                try:
                    seen.append(await client.call_tool(*call))
                except MCPError as error:
                    seen.append(error)
            return seen

    return lambda args, *calls, env=None, mode="auto": asyncio.run(session(args, calls, env or {}, mode))


@pytest.fixture
def command(squelch, tmp_path):
    def run(*args, stdin=""):
        options = {"env": {"HOME": str(tmp_path)}, "cwd": tmp_path, "capture_output": True, "text": True}
        return subprocess.run([squelch, *args], input=stdin, check=True, timeout=120, **options).stdout

    return run


def text(result):
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_stored_evidence_is_searched_and_read(converse, command, mode):
    reduced = command(
        "reduce", "--store", "--command", "./build", stdin="".join(f"built part {n}\n" for n in range(1, 3001))
    )
    evidence = re.search(r"ev_\w+", reduced)[0]
    names, found, read, missing, unknown = converse(
        ["mcp"],
        ("squelch_search", {"query": "part 1234"}),
        ("squelch_inspect", {"evidence_id": evidence, "start_line": 1500, "end_line": 1501}),
        ("squelch_inspect", {"evidence_id": "ev_" + "0" * (len(evidence) - 3)}),
        ("memory_save", {"content": "quokka"}),
        mode=mode,
    )
    assert names == EVIDENCE
    assert "built part 1234" in text(found) and "built part 1501" in text(read) and not read.is_error
    assert missing.is_error
    assert "no tool named memory_save" in str(unknown)


def test_memory_tools_share_the_owners_scope_with_the_command_line(converse, command):
    names, saved, foreign, empty = converse(
        ["mcp", "--memory"],
        ("memory_save", {"content": "quokka listens on 8443"}),
        ("memory_recall", {"query": "quokka", "agentId": "somebody"}),
        ("memory_search", {}),
    )
    assert names == EVIDENCE + MEMORY
    assert json.loads(text(saved))["memory"]["id"] in command("memory", "recall", "quokka")
    assert foreign.is_error and json.loads(text(foreign))["errorCode"] == "forbidden_identity"
    assert empty.is_error and "query must be" in text(empty)


def test_an_installed_profile_has_the_memory_tools_only_if_it_has_memory(converse, command, tmp_path):
    (tmp_path / ".hermes").mkdir()
    registered = ["--hermes-home", str(tmp_path / ".hermes"), "mcp"]
    command("install", "hermes", "--with-mcp")
    assert converse(registered) == [EVIDENCE]
    command("install", "hermes", "--memory", "--with-mcp")
    command("memory", "save", "quokka")
    _, recalled = converse(registered, ("memory_recall", {"query": "quokka"}))
    assert json.loads(text(recalled))["results"][0]["content"] == "quokka"
    assert converse([*registered, "--no-memory"]) == converse(["mcp"]) == [EVIDENCE]


def test_the_bridge_adds_the_real_workers_tools_on_request(converse, tmp_path):
    with memory_worker.running(tmp_path) as worker:
        worker.ask("remember", {"content": "quokka of another identity", "agentId": "somebody"})
        assert converse(["mcp", "--memory"], env=worker.variables) == [EVIDENCE + MEMORY]
        names, scoped, unscoped, refused = converse(
            ["mcp", "--bridge"],
            ("memory_recall", {"query": "quokka"}),
            ("memory_smart_search", {"query": "quokka"}),
            ("memory_smart_search", {}),
            env=worker.variables,
        )
        assert sorted(names) == sorted(
            {*EVIDENCE, *MEMORY, *(tool["name"] for tool in worker.ask("mcp/tools")["tools"])}
        )
        assert json.loads(text(scoped))["results"] == []
        assert "another identity" in text(unscoped) and refused.is_error

        wrong = worker.variables | {"AGENTMEMORY_SECRET": "wrong"}
        names, denied = converse(["mcp", "--bridge"], ("memory_sessions", {}), env=wrong)
        assert names == EVIDENCE + MEMORY
        assert denied.is_error and json.loads(text(denied))["errorCode"] == "authentication"


def test_a_client_that_leaves_at_once_is_no_error(command):
    assert command("mcp") == ""
