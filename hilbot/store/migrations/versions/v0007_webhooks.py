"""Webhooks, and the messages that wait for them."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "hilbot_webhooks",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("cursor", sa.BigInteger, nullable=False),
        sa.Column("claim", sa.Text),
        sa.Column("busy_until", sa.Double, nullable=False),
        sa.Column("last_error", sa.Text),
        sa.Column("dropped", sa.Integer, nullable=False),
    )
    op.create_table(
        "hilbot_webhook_outbox",
        sa.Column("webhook", sa.Text, primary_key=True),
        sa.Column("seq", sa.BigInteger, primary_key=True),
        sa.Column("payload", sa.Text),
        sa.Column("queued_at", sa.Double, nullable=False),
        sa.Column("next_at", sa.Double, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
    )
    op.create_index("hilbot_webhook_outbox_by_due", "hilbot_webhook_outbox", ["webhook", "next_at", "seq"])
