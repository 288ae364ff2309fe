"""Alembic migrations. Each file in `versions` is named `v<revision>_<what it does>.py`."""

import math
import threading
import time
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from ...core.errors import SetupError
from .. import leases
from ..schema import metadata
from ..transaction import Tx

FOLDER = Path(__file__).parent
VERSION_TABLE = "hilbot_version"
REVISIONS = sorted(path.name[1:5] for path in (FOLDER / "versions").glob("v*.py"))

_alembic_in_use = threading.Lock()  # Its `op` is global to the process.


def is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table(VERSION_TABLE):
        return False
    revision = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if revision is not None and revision not in REVISIONS:
        raise SetupError(
            f"This database is from a newer hilbot (schema {revision}, and this one knows {REVISIONS[-1]}). "
            "It was left untouched. Upgrade hilbot."
        )
    return bool(revision == REVISIONS[-1])


def upgrade(connection: Connection) -> None:
    """Runs under the writers' lock, so processes that start together take turns."""
    if not inspect(connection).has_table(VERSION_TABLE):
        _create(connection)
    elif not is_current(connection):
        _refuse_while_in_use(connection)
        run_migrations(connection)


def _refuse_while_in_use(connection: Connection) -> None:
    """An older bot would not notice the migration, and would ignore stops and whatever else is new."""
    if (left := leases.last_expiry(Tx(connection), leases.BOT_LEASES) - time.time()) > 0:
        raise SetupError(
            "An older hilbot is running on this database, so it was not migrated. Stop every old server and "
            f"embedded agent, and try again. If one was killed, that takes {math.ceil(left)} seconds to show."
        )


def _create(connection: Connection) -> None:
    """A new database is made as the migrations would leave it, which spares importing Alembic."""
    metadata.create_all(connection)
    connection.execute(text(f"CREATE TABLE {VERSION_TABLE} (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"))
    connection.execute(text(f"INSERT INTO {VERSION_TABLE} VALUES (:revision)"), {"revision": REVISIONS[-1]})


def run_migrations(connection: Connection) -> None:
    from alembic.config import Config
    from alembic.runtime.environment import EnvironmentContext
    from alembic.runtime.migration import MigrationContext, MigrationStep
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(FOLDER))

    def steps(current: tuple[str, ...], _: MigrationContext) -> list[MigrationStep]:
        newest_first = scripts.iterate_revisions("head", current or None)
        return [MigrationStep.upgrade_from_script(scripts.revision_map, s) for s in list(newest_first)[::-1]]

    with _alembic_in_use, EnvironmentContext(Config(), scripts, fn=steps) as context:
        context.configure(connection=connection, version_table=VERSION_TABLE)
        context.run_migrations()
