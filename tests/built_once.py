"""What a real process builds once in its life is built once in a test run, and not again for each test."""

from functools import cache, partial

import pytest
from jinja2 import Environment, FileSystemBytecodeCache
from sqlalchemy import create_engine
from typer.main import get_command


class SharedStatements(dict):
    """SQLAlchemy's cache, for all engines. Its keys begin with one engine's own dialect object."""

    def get(self, key):
        return super().get(_for_any_engine(key))

    def __setitem__(self, key, compiled):
        super().__setitem__(_for_any_engine(key), compiled)


def _for_any_engine(key):
    dialect, *statement = key
    return type(dialect), *statement


@pytest.fixture(autouse=True, scope="session")
def _built_once(tmp_path_factory):
    engine = partial(create_engine, execution_options={"compiled_cache": SharedStatements()})
    templates = FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))
    command = cache(get_command)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hilbot.store.dialects.create_engine", engine)
        patch.setattr("hilbot.audit.export.html.Environment", partial(Environment, bytecode_cache=templates))
        patch.setattr("typer.main.get_command", command)
        patch.setattr("typer.testing._get_command", command)
        yield
