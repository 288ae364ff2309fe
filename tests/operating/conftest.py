import pytest


@pytest.fixture
def database(slack, database_url, monkeypatch):
    """List it before `server`, and the test runs on SQLite and on PostgreSQL."""
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    return database_url
