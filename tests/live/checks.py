"""What the model must be sent in every host."""

from __future__ import annotations

import re
from pathlib import Path

import project
from scripted_model import Result

# The 139 KB that `make test` prints must come to less than this, the host's own lines included.
MAX_CHARS = 2_500
EXIT_2 = re.compile(r'(exit[ _]code|exited with code)[\\": ]+2\b', re.IGNORECASE)
RECORDED = ["cat steps.py && make test", "make test 2>&1 | tail -3", "make test 2>&1 | grep FAILED"]
OBJECT_FILE = re.compile(r"\w+_\d+\.o")


def follow_hint(results: list[Result]) -> str:
    """A step that runs the command which the last result suggests."""
    found = re.search(r"(?:'/.*?squelch'|[^\s`]*squelch) inspect (?:'[^']*'|[^`\];\n\\])+", results[-1].text)
    assert found, results[-1].text
    return found[0]


def assert_compact_failure(result: Result) -> None:
    """For `make test`."""
    assert len(result.text) < MAX_CHARS, result.text[:MAX_CHARS]
    assert project.ERROR in result.text
    assert EXIT_2.search(result.text), result.text


def assert_compact_success(result: Result) -> None:
    """For `make build`."""
    assert len(result.text) < MAX_CHARS, result.text[:MAX_CHARS]
    assert "build finished" in result.text
    assert not result.is_error


def assert_compact_unfinished(result: Result) -> None:
    """For `make hang`."""
    assert len(result.text) < MAX_CHARS, result.text[:MAX_CHARS]
    assert project.ERROR in result.text


def assert_recorded(chained: Result, piped: Result, silenced: Result) -> None:
    """For the RECORDED commands: the read stays exact beside a compacted log, and what a filter hid is added."""
    assert project.SOURCE in chained.text and project.ERROR in chained.text
    assert len(chained.text) < len(project.SOURCE) + MAX_CHARS
    assert piped.text.startswith("compiling after_2999.o\ncompiling after_3000.o\nmake: ***"), piped.text
    assert not piped.is_error
    for result in piped, silenced:
        assert project.ERROR in result.text and len(result.text) < MAX_CHARS, result.text


def assert_none_exists(folder: Path, *names: str) -> None:
    """For files that only a command which the host should refuse would make."""
    assert not [name for name in names if (folder / name).exists()]


def assert_shows_more(inspected: Result, compacted: Result) -> None:
    assert set(OBJECT_FILE.findall(inspected.text)) - set(OBJECT_FILE.findall(compacted.text)), inspected.text
