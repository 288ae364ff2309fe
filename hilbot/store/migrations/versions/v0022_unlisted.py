"""The automatic calls that a thread has yet to list."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.create_table(
        "hilbot_unlisted",
        sa.Column("request_id", sa.Text, primary_key=True),
        sa.Column("tally_id", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_index("hilbot_unlisted_by_tally", "hilbot_unlisted", ["tally_id", "at"])
