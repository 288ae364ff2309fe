"""Stops and notes, and what it takes to find one that was typed while no bot listened."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("hilbot_threads", sa.Column("last_gap", sa.Text))
    op.add_column("hilbot_runs", sa.Column("started_at", sa.Double))
    op.create_index("hilbot_runs_by_thread", "hilbot_runs", ["thread_id"])
    op.create_table(
        "hilbot_stops",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("run_id", sa.Text, primary_key=True),
        sa.Column("seq", sa.BigInteger, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
    )
    op.create_table(
        "hilbot_notes",
        sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("given_to", sa.Text),
    )
    op.create_index("hilbot_notes_by_run", "hilbot_notes", ["owner", "run_id"])
