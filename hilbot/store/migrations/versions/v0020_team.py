"""Personal tokens, and the threads that a policy's `ask_in` gives a run."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("hilbot_tokens", sa.Column("person", sa.Text))
    op.add_column("hilbot_runs", sa.Column("by_policy", sa.Boolean))
