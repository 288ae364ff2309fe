"""An outbox row says for itself when it is due. It used to wait on a rate limit of its own."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

_WAITS = "bucket LIKE 'held:%' OR bucket LIKE 'share:%'"
_MOVE_WAITS = f"""
UPDATE hilbot_outbox SET
    not_before = coalesce((SELECT next_at FROM hilbot_paces WHERE bucket = hilbot_outbox.bucket), 0),
    bucket = CASE WHEN bucket LIKE 'held:%' THEN 'post:' || channel ELSE 'look' END
WHERE {_WAITS}
"""


def upgrade() -> None:
    op.add_column("hilbot_outbox", sa.Column("not_before", sa.Double, nullable=False, server_default="0"))
    op.create_index("hilbot_outbox_by_not_before", "hilbot_outbox", ["not_before"])
    op.execute(_MOVE_WAITS)
    op.execute(f"DELETE FROM hilbot_paces WHERE {_WAITS} OR bucket = 'prune'")  # The next is due at once.
    # Both held the time of queueing. `rank` is the one with indexes and no nulls.
    op.execute("UPDATE hilbot_outbox SET rank = queued_at WHERE queued_at IS NOT NULL")
    op.execute("ALTER TABLE hilbot_outbox DROP COLUMN queued_at")
    op.execute("ALTER TABLE hilbot_outbox RENAME COLUMN rank TO queued_at")
