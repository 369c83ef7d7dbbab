"""Fixtures that build the packages from a clone of the last commit.

The builds are not optimised: the profile changes nothing about what a package holds, and there are many of them.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
FOLDERS = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["workspace"]["members"]
# Each crate's folder, by the crate's name.
CRATES = {tomllib.loads((REPOSITORY / it / "Cargo.toml").read_text())["package"]["name"]: it for it in FOLDERS}
BUILD_ENVIRONMENT = {
    "CARGO_INCREMENTAL": "0",
    "CARGO_PROFILE_DEV_DEBUG": "false",
    "MATURIN_PEP517_ARGS": "--profile dev",
}


def run(*argv: str | Path, cwd: Path, **env: str) -> str:
    done = subprocess.run(argv, cwd=cwd, env=os.environ | BUILD_ENVIRONMENT | env, capture_output=True, text=True)
    assert done.returncode == 0, f"{argv}\n{done.stdout}{done.stderr}"
    return done.stdout


def compile_afresh(*argv: str | Path, cwd: Path) -> None:
    """Builds share their dependencies only, so that a file which one package lacks cannot come from another's build."""
    run("cargo", "clean", *(f"--package={name}" for name in CRATES), cwd=REPOSITORY)
    run(*argv, cwd=cwd)


def only(folder: Path, pattern: str) -> Path:
    (found,) = folder.glob(pattern)
    return found


def clone(folder: Path) -> Path:
    run("git", "clone", "--quiet", REPOSITORY, "source", cwd=folder)
    return folder / "source"


@pytest.fixture(scope="session")
def source(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return clone(tmp_path_factory.mktemp("clone"))


@pytest.fixture(scope="session")
def crates(source: Path, tmp_path_factory: pytest.TempPathFactory) -> dict[str, Path]:
    """Each crate, unpacked."""
    folder = tmp_path_factory.mktemp("crates")
    run("cargo", "package", "--workspace", "--locked", "--no-verify", "--target-dir", folder, cwd=source)
    for name in CRATES:
        run("tar", "-xf", only(folder, f"package/{name}-[0-9]*.crate"), cwd=folder)
    return {name: only(folder, f"{name}-[0-9]*") for name in CRATES}


@pytest.fixture(scope="session")
def wheel(source: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("wheel")
    compile_afresh("maturin", "build", "--profile", "dev", "--out", folder, cwd=source)
    return only(folder, "squelch_hermes-*.whl")


@pytest.fixture(scope="session")
def sdist(source: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("sdist")
    run("maturin", "sdist", "--out", folder, cwd=source)
    return only(folder, "squelch_hermes-*.tar.gz")


@pytest.fixture(scope="session")
def release(source: Path, wheel: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with the archive and the npm package, made from the wheel as the release workflow makes them."""
    folder = tmp_path_factory.mktemp("release")
    platform = run("node", "--print", "process.platform + '-' + process.arch", cwd=folder).strip()
    run(sys.executable, source / "packaging" / "archive.py", wheel, platform, ".", cwd=folder)
    run("npm", "pack", source / "packaging" / "npm", cwd=folder, SQUELCH_NPM_BINARIES="binaries")
    return folder
