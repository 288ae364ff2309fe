import dataclasses
import functools
import gc
import re
import uuid

import pytest

from hilbot import SlackHandler, connect
from hilbot.core.timings import timings as bots_timings
from hilbot.sandbox.driver import person
from tests.harness import ServerInThread

pytest_plugins = [
    "hilbot.testing",
    "tests.browser",
    "tests.built_once",
    "tests.platforms",
    "tests.postgres",
    "tests.processes",
]


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    gc.disable()  # Imports make little garbage, and sweeping for it slows them.
    try:
        return (yield)
    finally:
        gc.freeze()  # A sweep through all that the frameworks import would eat into Slack's 3 seconds.
        gc.enable()


@pytest.fixture(autouse=True, scope="session")
def _no_real_agent_files(tmp_path_factory):
    """The hook leaves receipts, and the doctor reads the user's coding agents' settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in (
            "XDG_STATE_HOME",
            "XDG_CONFIG_HOME",
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "GEMINI_CLI_HOME",
        ):
            patch.setenv(name, str(tmp_path_factory.mktemp("agents")))
        yield


@pytest.fixture(autouse=True)
def _own_state_folder(_no_real_agent_files, tmp_path_factory):
    """Or a dump that one test loads would pass for a backup of an earlier test's database."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state" / uuid.uuid4().hex))
        yield


@pytest.fixture
def timings():
    """Those of every bot in this process, for the test to change."""
    usual = dataclasses.asdict(bots_timings)
    yield bots_timings
    for name, value in usual.items():
        setattr(bots_timings, name, value)


@pytest.fixture
def unhurried():
    """People take a real second to read a card, and the bot expects them to."""


@pytest.fixture(autouse=True)
def _quick_readers(request, monkeypatch, timings):
    """Shorten that second for both. A bot in another process would keep the real one, so its tests do too."""
    if "unhurried" not in request.fixturenames and _has_bot_in_process(request.path):
        timings.reading = 0.01
        monkeypatch.setattr(person, "READING_SECONDS", 0.01)


@functools.cache
def _has_bot_in_process(path):
    is_apart = path.parent.name in ("chaos", "cli", "compat", "hook", "integration", "live", "upgrade")
    return not is_apart and not re.search(
        "subprocess|processes|forked|examples|stdio", path.read_text("utf-8")
    )


@pytest.fixture
def server(slack):
    with ServerInThread() as running:
        yield running


@pytest.fixture(params=["embedded", "served"])
def connection(request, slack):
    """A test that takes this, or `anyone`, is part of the contract that both kinds of connection keep."""
    if request.param == "served":
        server = request.getfixturevalue("server")
        opened = connect(url=server.url, token=server.token("agent"))
    else:
        opened = connect()
    with opened:
        yield opened
        slack.faults.clear()


@pytest.fixture
def anyone(connection):
    return SlackHandler("#approvals", connection=connection)
