"""A table of the keys and ids of erased requests."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "hilbot_erased_names",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("pruned", sa.Boolean, nullable=False),
    )
