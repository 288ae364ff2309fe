"""The pytest fixtures that `hilbot.testing` offers."""

from collections.abc import Iterator

import pytest

from .agent.connection.connection import close_default_connections
from .agent.slack_handler import SlackHandler
from .sandbox import Sandbox
from .settings import Settings, isolated_environment


@pytest.fixture
def slack(monkeypatch: pytest.MonkeyPatch, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Sandbox]:
    """A sandbox. While the test runs, the environment points every `SlackHandler` at it."""
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)
    with Sandbox() as sandbox:
        for name, value in (sandbox.env | isolated_environment(tmp_path_factory.mktemp("hilbot"))).items():
            monkeypatch.setenv(name, value)
        yield sandbox
        sandbox.faults.clear()
        close_default_connections()


@pytest.fixture
def human(slack: Sandbox) -> SlackHandler:
    """A handler that asks in the sandbox's #approvals."""
    return SlackHandler("#approvals")
