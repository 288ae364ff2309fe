"""Importing an adapter for a command that needs one."""

from importlib import import_module
from typing import Any

from ..core.errors import SetupError


def import_adapter(name: str) -> Any:
    # By name, as in a checkout the adapters lie outside the package, where a type checker cannot follow.
    try:
        return import_module(f"hilbot.adapters.{name}")
    except ImportError as error:
        raise SetupError(str(error)) from None
