"""What senders need to share Slack's rate limits among channels, askers and runs."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_FILL = """
UPDATE hilbot_outbox SET
    channel = coalesce((SELECT channel FROM hilbot_threads WHERE id = hilbot_outbox.thread_id), '-'),
    asker = coalesce((SELECT owner FROM hilbot_runs WHERE thread_id = hilbot_outbox.thread_id LIMIT 1), '-'),
    lane = CASE WHEN kind IN ('card', 'batch', 'file') THEN 1 ELSE 0 END,
    rank = CASE WHEN rank > :now THEN :now ELSE rank END
"""


def upgrade() -> None:
    op.add_column("hilbot_outbox", sa.Column("channel", sa.Text, nullable=False, server_default="-"))
    op.add_column("hilbot_outbox", sa.Column("asker", sa.Text, nullable=False, server_default="-"))
    op.add_column("hilbot_outbox", sa.Column("lane", sa.Integer, nullable=False, server_default="0"))
    op.execute(sa.text(_FILL).bindparams(now=time.time()))
    op.drop_index("hilbot_outbox_by_rank", "hilbot_outbox")
    op.create_index(
        "hilbot_outbox_by_turn", "hilbot_outbox", ["bucket", "channel", "asker", "lane", "thread_id"]
    )
    op.create_index("hilbot_outbox_by_lane", "hilbot_outbox", ["bucket", "lane", "rank"])
    quiet = sa.text("lane = 2")
    op.create_index(
        "hilbot_outbox_quiet",
        "hilbot_outbox",
        ["bucket", "asker", "rank"],
        sqlite_where=quiet,
        postgresql_where=quiet,
    )
    op.create_index("hilbot_threads_by_busy", "hilbot_threads", ["busy_until"])
    op.create_table(
        "hilbot_turns",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
    )
