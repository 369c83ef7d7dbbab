"""A project whose build and tests are noisy."""

from __future__ import annotations

from pathlib import Path

ERROR = "src/ledger.c:88:5: error: 'balance' undeclared (first use in this function)"

MAKEFILE = f"""\
LINES = 3000
build:
\t@seq -f 'compiling unit_%g.o' 1 $(LINES)
\t@echo 'build finished'
test:
\t@seq -f 'compiling before_%g.o' 1 $(LINES)
\t@echo "{ERROR}"
\t@seq -f 'compiling after_%g.o' 1 $(LINES)
\t@exit 1
hang:
\t@seq -f 'compiling before_%g.o' 1 $(LINES)
\t@echo "{ERROR}"
\t@seq -f 'compiling after_%g.o' 1 $(LINES)
\t@sleep 60
check:
\t@touch "$(CURDIR)/checked"
"""

SOURCE = "".join(f"def step_{number}(): raise ValueError('error {number}')\n" for number in range(170))


def create(folder: Path) -> None:
    (folder / "Makefile").write_text(MAKEFILE)
    (folder / "steps.py").write_text(SOURCE)
