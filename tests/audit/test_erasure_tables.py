from hilbot.store import erasure
from hilbot.store.schema import metadata


def test_erasure_accounts_for_every_table_once():
    """For a new table, add a sweep to store/erasure.py, or list it there as holding no content."""
    named = [table.name for table in (*erasure.CONTENT, *erasure.NO_CONTENT, *erasure.SWEEPS)]
    assert sorted(named) == sorted(metadata.tables)
