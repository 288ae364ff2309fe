"""Who could decide a run's erased requests."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("hilbot_runs", sa.Column("deciders", sa.Text))
