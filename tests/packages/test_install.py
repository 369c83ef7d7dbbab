"""Each package, installed outside the checkout, compacts a log and works in a real Hermes."""

from __future__ import annotations

import re
import shutil
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from builds import clone, compile_afresh, only, run
from conftest import HERMES_PROGRAMS, Profile
from hermes_drive import parse_result

ERROR = "error: cannot open the ledger"
LOG = "".join(f"{ERROR}\n" if n == 300 else f"step {n} of the long build is done\n" for n in range(1, 601))
# A debug build on a busy machine must not run into the deadline.
PATIENT = {"SQUELCH_HERMES_TIMEOUT_MS": "25000"}

Argv = list[str | Path]
Built = Callable[[str], Any]


def with_pip(folder: Path, package: str | Path) -> Argv:
    run(sys.executable, "-m", "venv", "--without-pip", ".", cwd=folder)
    python = folder / "bin" / "python"
    compile_afresh("pip", "--python", python, "install", "--no-cache-dir", package, cwd=folder)
    run(python, "-c", "from squelch_hermes import memory, register", cwd=folder)
    return [folder / "bin" / "squelch"]


def with_cargo(folder: Path, *arguments: str | Path) -> Argv:
    compile_afresh("cargo", "install", "--debug", "--root", folder, *arguments, cwd=folder)
    return [folder / "bin" / "squelch"]


def from_git(folder: Path, source: Path) -> Argv:
    """The repository also holds the fuzzers' programs, so Cargo must be told which package."""
    return with_cargo(folder, "--git", source.as_uri(), "squelch")


def from_crates(folder: Path, built: Built) -> Argv:
    libraries = dict(built("crates"))
    program = libraries.pop("squelch")
    patches = [f"--config=patch.crates-io.{name}.path='{path}'" for name, path in libraries.items()]
    return with_cargo(folder, "--path", program, *patches)


def from_archive(folder: Path, built: Built) -> Argv:
    run("tar", "-xf", only(built("release"), "*.tar.gz"), cwd=folder)
    return [only(folder, "*/squelch")]


# Each puts the program below the folder, and returns the words that run it.
INSTALLERS: dict[str, Callable[[Path, Built], Argv]] = {
    "cargo-git": lambda folder, built: from_git(folder, built("source")),
    "crates": from_crates,
    "pip-wheel": lambda folder, built: with_pip(folder, built("wheel")),
    "pip-git": lambda folder, built: with_pip(folder, f"git+{built('source').as_uri()}"),
    "pip-sdist": lambda folder, built: with_pip(folder, built("sdist")),
    "uvx": lambda folder, built: ["uvx", "--offline", "--cache-dir", folder, "--from", built("wheel"), "squelch"],
    "npx": lambda folder, built: [
        *("npx", "--offline", "--yes", f"--cache={folder}"),
        *(f"--package={only(built('release'), '*.tgz')}", "squelch"),
    ],
    "archive": from_archive,
}


def new_profile(folder: Path, hermes: Path) -> Profile:
    home = folder / "hermes home"
    profile = Profile(home / "plugin-data" / "squelch" / "bin" / "squelch", hermes, home, folder / "work")
    profile.work.mkdir(parents=True)
    (profile.work / "build.py").write_text(f"print({LOG!r}, end='')\nraise SystemExit(3)\n")
    (profile.work / "Makefile").write_text("test:\n\t@python3 build.py\n")
    return profile


def output(profile: Profile, *argv: str | Path, stdin: str = "") -> str:
    done = profile.command(*argv, stdin=stdin)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_compacted(text: str) -> None:
    assert ERROR in text and "[squelch" in text and len(text) <= 4000, text


def assert_hermes_compacts(profile: Profile) -> None:
    """One command is compacted after it has run, and the other is rewritten to run behind the binary."""
    calls = [("terminal", {"command": command}) for command in ("python3 build.py", "make test")]
    for result in profile.run(calls, PATIENT)["tool_results"]:
        text = parse_result(result)["output"]
        assert_compacted(text)
        assert len(set(re.findall(r"ev_[0-9a-f]+", text))) == 1, text


@pytest.fixture
def profiles(tmp_path: Path) -> list[Profile]:
    assert HERMES_PROGRAMS, "set SQUELCH_TEST_HERMES to the `hermes` programs to test against"
    return [new_profile(tmp_path / f"profile{n}", hermes) for n, hermes in enumerate(HERMES_PROGRAMS)]


@pytest.mark.parametrize("package", INSTALLERS)
def test_the_plugin_outlives_its_installer(
    package: str, profiles: list[Profile], tmp_path: Path, request: pytest.FixtureRequest
) -> None:
    folder = tmp_path / "installed"
    folder.mkdir()
    squelch = INSTALLERS[package](folder, request.getfixturevalue)
    assert_compacted(output(profiles[0], *squelch, "reduce", "--exit-code", "3", stdin=LOG))
    for profile in profiles:
        output(profile, *squelch, "install", "hermes")
        output(profile, *squelch, "doctor")
    shutil.rmtree(folder)
    for profile in profiles:
        assert_hermes_compacts(profile)


def test_the_plugin_works_before_and_after_it_follows_an_upgrade(profiles: list[Profile], tmp_path: Path) -> None:
    source = clone(tmp_path)
    squelch = from_git(tmp_path, source)
    for profile in profiles:
        output(profile, *squelch, "install", "hermes")

    old = tomllib.loads((source / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    for path in (source / "Cargo.toml", source / "cli/src/hosts/hermes/plugin/plugin.yaml"):
        path.write_text(re.sub(rf'(version(?: = "|: )){re.escape(old)}\b', r"\g<1>99.0.0", path.read_text()))
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "--all", "--message=Upgrade", cwd=source)
    from_git(tmp_path, source)

    for profile in profiles:
        assert output(profile, profile.squelch, "--version") == f"squelch {old}\n"
        assert "another release" in output(profile, *squelch, "doctor")
        assert_hermes_compacts(profile)
        output(profile, *squelch, "install", "hermes")
        assert output(profile, profile.squelch, "--version") == "squelch 99.0.0\n"
        assert "another release" not in output(profile, *squelch, "doctor")
        assert_hermes_compacts(profile)


def copy_hermes(hermes: Path, folder: Path) -> Path:
    original = hermes.resolve().parents[1]
    shutil.copytree(original, folder, symlinks=True)
    launcher = folder / "bin" / "hermes"
    launcher.write_text(launcher.read_text().replace(str(original), str(folder)))
    return launcher


COUNT_HOOKS = """
from hermes_cli import plugins
plugins.discover_plugins()
hooks = plugins.get_plugin_manager()._hooks
names = ("pre_tool_call", "transform_tool_result", "transform_llm_output")
print({sum(hasattr(hook, "squelch_folder") for hook in hooks[name]) for name in names})
"""


@pytest.mark.parametrize("with_folder", [False, True], ids=["alone", "with-folder"])
@pytest.mark.parametrize("hermes", HERMES_PROGRAMS, ids=lambda hermes: hermes.parents[1].name)
def test_the_entry_point_loads_the_plugin_once(hermes: Path, with_folder: bool, wheel: Path, tmp_path: Path) -> None:
    profile = new_profile(tmp_path, copy_hermes(hermes, tmp_path / "environment"))
    run("pip", "--python", profile.python, "install", "--no-index", wheel, cwd=tmp_path)
    profile.home.mkdir()
    (profile.home / "config.yaml").write_text("plugins:\n  enabled: [squelch]\n")
    if with_folder:
        output(profile, "squelch", "install", "hermes")
    assert (profile.home / "plugins" / "squelch").exists() == with_folder
    output(profile, "squelch", "doctor")
    assert output(profile, profile.python, "-c", COUNT_HOOKS).splitlines()[-1] == "{1}"
    assert_hermes_compacts(profile)
    assert len({path.stem for path in profile.data.rglob("ev_*")}) == 2
