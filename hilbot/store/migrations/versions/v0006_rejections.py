"""A table of the calls that people have rejected."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "hilbot_rejections",
        sa.Column("call", sa.Text, primary_key=True),
        sa.Column("request_id", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
    )
