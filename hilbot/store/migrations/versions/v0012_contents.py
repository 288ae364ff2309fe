"""A table for the content of large requests."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "hilbot_contents",
        sa.Column("request_id", sa.Text, primary_key=True),
        sa.Column("content", sa.Text, nullable=False),
    )
