"""A thread's failed read-back gets its own column. It was stored as a negative `active_at`."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("hilbot_threads", sa.Column("read_failed_at", sa.Double))
    op.execute("UPDATE hilbot_threads SET read_failed_at = -active_at, active_at = 0 WHERE active_at < 0")
