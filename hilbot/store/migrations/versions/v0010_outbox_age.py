"""When each row entered the outbox."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("hilbot_outbox", sa.Column("queued_at", sa.Double))
    op.execute(sa.text("UPDATE hilbot_outbox SET queued_at = :now").bindparams(now=time.time()))
