"""Budgets' charges and totals. A request gains `over_budget`."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "hilbot_charges",
        sa.Column("request", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("budget", sa.Text, nullable=False),
        sa.Column("amount", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_index("hilbot_charges_by_key", "hilbot_charges", ["key", "at"])
    op.create_index("hilbot_charges_by_budget", "hilbot_charges", ["budget", "at"])
    op.create_table(
        "hilbot_budget_totals",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("total", sa.Text, nullable=False),
    )
