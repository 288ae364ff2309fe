"""Test your own agents. Put `pytest_plugins = ["hilbot.testing"]` in conftest.py for the fixtures."""

import importlib.util

from .agent.handlers import AutoApproveHandler, scripted_inputs
from .sandbox import Sandbox

__all__ = ["AutoApproveHandler", "Sandbox", "scripted_inputs"]

if importlib.util.find_spec("pytest"):  # The stand-ins above are also of use without it.
    from .fixtures import human, slack

    __all__ += ["human", "slack"]
