from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

pytest.register_assert_rewrite("checks", "drivers")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "slow: needs the hosts of `tests/live/install slow`")


@pytest.fixture
def home() -> Iterator[Path]:
    # Sandboxes let a command write anywhere under /tmp, which would hide a store that it cannot reach.
    with TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
