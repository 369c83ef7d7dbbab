"""The memory provider."""

from collections.abc import Callable
from typing import Any


def register(ctx: Any, make_child: Callable[[], Any]) -> None:
    """Offers the provider to Hermes."""
