"""A table of what people have allowed for a while."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "hilbot_grants",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("request_id", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("state", sa.Text, nullable=False),
    )
    op.create_index("hilbot_grants_by_request", "hilbot_grants", ["request_id"])
    op.create_index("hilbot_grants_by_run", "hilbot_grants", ["run_id", "owner"])
    op.create_index("hilbot_grants_by_due", "hilbot_grants", ["due_at"])
