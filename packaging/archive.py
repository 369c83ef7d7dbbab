#!/usr/bin/env python3
"""Make a release archive from a wheel for this machine, so that every package carries the same binary.

It writes OUT/squelch-VERSION-PLATFORM.tar.gz (.zip on Windows), with completions and manual pages, and
OUT/binaries/PLATFORM/squelch for the npm package.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
PROGRAM = "squelch.exe" if os.name == "nt" else "squelch"
COMPLETIONS = {
    "bash": "squelch.bash",
    "elvish": "squelch.elv",
    "fish": "squelch.fish",
    "powershell": "_squelch.ps1",
    "zsh": "_squelch",
}


def extract_binary(wheel: Path, version: str, folder: Path) -> Path:
    with zipfile.ZipFile(wheel) as files:
        # A checkout without symbolic links has a text file where the plugin should be.
        if "squelch_hermes/__init__.py" not in files.namelist():
            raise SystemExit(f"{wheel} lacks the package squelch_hermes")
        content = files.read(f"squelch_hermes-{version}.data/scripts/{PROGRAM}")
    folder.mkdir(parents=True, exist_ok=True)
    binary = folder / PROGRAM
    binary.write_bytes(content)
    binary.chmod(0o755)
    return binary


def fill(folder: Path, binary: Path) -> None:
    (folder / "completions").mkdir(parents=True)
    for source in (binary, REPOSITORY / "LICENSE", REPOSITORY / "cli" / "README.md"):
        shutil.copy(source, folder)
    for shell, name in COMPLETIONS.items():
        (folder / "completions" / name).write_bytes(subprocess.check_output([binary, "completions", shell]))
    subprocess.check_output([binary, "man", "--dir", folder / "man" / "man1"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel", type=Path)
    parser.add_argument(
        "platform", help="as Node.js names it, such as linux-x64, darwin-arm64 or win32-x64, or linux-x64-musl"
    )
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    if not zipfile.is_zipfile(options.wheel) or not options.wheel.name.startswith("squelch_hermes-"):
        parser.error(f"{options.wheel} is not a wheel of squelch-hermes")

    out, version = options.out.absolute(), options.wheel.name.split("-")[1]
    binary = extract_binary(options.wheel, version, out / "binaries" / options.platform)
    name = f"squelch-{version}-{options.platform}"
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch, name), binary)
        print(shutil.make_archive(str(out / name), "zip" if os.name == "nt" else "gztar", scratch, name))


if __name__ == "__main__":
    main()
