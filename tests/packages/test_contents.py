"""What each package holds."""

from __future__ import annotations

import tarfile
import zipfile
from pathlib import Path

from builds import CRATES, only, run


def files(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def members(archive: Path) -> dict[str, bytes]:
    """The regular files of a tar archive, by their path below its top folder."""
    with tarfile.open(archive) as tar:
        return {entry.name.split("/", 1)[1]: tar.extractfile(entry).read() for entry in tar if entry.isfile()}


def test_each_crate_holds_its_sources_and_the_licence(source: Path, crates: dict[str, Path]) -> None:
    for name, folder in CRATES.items():
        packed = files(crates[name])
        assert packed["LICENSE"] == (source / "LICENSE").read_bytes()
        inner_crates = [other.removeprefix(f"{folder}/") + "/" for other in CRATES.values() if f"{folder}/" in other]
        for path, content in files(source / folder).items():
            assert path.startswith(("Cargo.toml", "tests/", *inner_crates)) or packed.get(path) == content, path


def test_the_wheel_holds_the_plugin_and_the_licence(source: Path, wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        packed = {name: archive.read(name) for name in archive.namelist()}
    plugin = {path.split("/", 1)[1]: data for path, data in packed.items() if path.startswith("squelch_hermes/")}
    assert plugin == files(source / "cli/src/hosts/hermes/plugin")
    assert any(path.endswith(".dist-info/licenses/LICENSE") for path in packed)


def test_the_npm_package_and_the_archive_carry_the_wheel_s_binary(source: Path, wheel: Path, release: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        (binary,) = (archive.read(name) for name in archive.namelist() if name.endswith("/scripts/squelch"))
    npm, plain = members(only(release, "*.tgz")), members(only(release, "*.tar.gz"))
    carried = str(only(release, "binaries/*/squelch").relative_to(release))
    assert set(npm) == {"package.json", "squelch.js", "LICENSE", "README.md", carried}
    assert npm[carried] == binary == plain["squelch"]
    assert {"LICENSE", "completions/_squelch", "man/man1/squelch.1", "man/man1/squelch-rules-check.1"} <= set(plain)
    assert run("git", "status", "--short", "--ignored", "packaging/npm", cwd=source) == ""
