import sqlite3

import pytest

from hilbot import SlackHandler, connect
from hilbot.store.wal_reset import has_bug

AFFECTED = [(3, 40, 1), (3, 44, 5), (3, 45, 1), (3, 49, 9), (3, 50, 6), (3, 51, 2)]
FIXED = [(3, 44, 6), (3, 44, 7), (3, 50, 7), (3, 51, 3), (3, 53, 0)]


def test_a_backport_counts_only_in_its_own_series():
    assert list(filter(has_bug, AFFECTED + FIXED)) == AFFECTED


@pytest.mark.parametrize(("version", "warnings"), [((3, 45, 1), 1), ((3, 50, 7), 0)])
async def test_only_the_second_bot_on_a_file_warns(slack, human, monkeypatch, caplog, version, warnings):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    await human.say("Alone.")
    assert "WAL-reset" not in caplog.text

    async with connect() as second:
        await SlackHandler(connection=second).say("Sharing.")

    assert caplog.text.count("WAL-reset") == warnings
