"""The part of the Claude adapter that `hilbot hook` shares with the Agent SDK's hook."""

from importlib import import_module
from typing import Any

# By name, as in a checkout the adapters lie outside the package, where a type checker cannot follow.
protocol: Any = import_module("hilbot.adapters.claude.protocol")
