import os
import sys
from typing import NamedTuple

import pytest

from hilbot.cli import main
from hilbot.settings import Settings
from hilbot.store import audit_read
from tests.audit.erasing import RULES, beside, configure
from tests.audit.making import append, week


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def audit(monkeypatch, capsys):
    """`hilbot audit …`, without the second that a process takes to start."""
    monkeypatch.setattr(audit_read, "PAGE", 3)  # So that a short chain has several pages.

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hilbot", "audit", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return Result(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def cli(audit, slack, tmp_path, monkeypatch, timings):
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "hilbot.toml"))
    timings.audit_channel = 0.05
    timings.collecting = 0
    monkeypatch.setattr(audit_read, "PAGE", 250)
    slack.add_channel("hil-audit")
    configure(RULES)
    return beside(audit)


@pytest.fixture
def anywhere(cli, database_url, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)


@pytest.fixture
def empty(monkeypatch, tmp_path):
    """An SQLite database, and no other setting."""
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("HILBOT_ENV_FILE", os.devnull)
    monkeypatch.setenv("HILBOT_DATABASE_URL", f"sqlite:///{tmp_path / 'hilbot.db'}")
    append()


@pytest.fixture
def stored(empty):
    append(*week())


@pytest.fixture
def stored_anywhere(empty, database_url, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    append(*week())


@pytest.fixture
def saved(tmp_path):
    def save(text, name="saved.jsonl"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save
