"""Tables for what the inbox and the facts held under prefixes, and a mark for a stop that works in parts."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

_MOVES = [
    """INSERT INTO hilbot_agent_posts SELECT substr(source, 7), id FROM hilbot_inbox
        WHERE source LIKE 'agent:%'""",
    "INSERT INTO hilbot_queued_files SELECT id FROM hilbot_inbox WHERE source = 'file'",
    """INSERT INTO hilbot_left_roots SELECT substr(source, 9), id FROM hilbot_inbox
        WHERE source LIKE 'left by %'""",
    """INSERT INTO hilbot_inbox (source, id) SELECT thread.channel, seen.id FROM hilbot_inbox seen
        JOIN hilbot_posts post ON post.tag = substr(seen.source, 11)
        JOIN hilbot_threads thread ON thread.id = post.thread_id
        WHERE seen.source LIKE 'duplicate %' ON CONFLICT DO NOTHING""",
    """DELETE FROM hilbot_inbox WHERE source = 'file'
        OR source LIKE 'agent:%' OR source LIKE 'left by %' OR source LIKE 'duplicate %'""",
    """INSERT INTO hilbot_cut_offs SELECT substr(name, 9), CAST(value AS BIGINT) FROM hilbot_facts
        WHERE name LIKE 'cut_off:%'""",
    # Servers are stopped for a migration, and announce themselves as they start.
    "DELETE FROM hilbot_facts WHERE name LIKE 'cut_off:%' OR name LIKE 'server:%'",
    "UPDATE hilbot_runs SET started_at = 0 WHERE started_at IS NULL",  # 0.1.0 did not store it.
]
_TAKE_VIEWERS = "DELETE FROM hilbot_facts WHERE name LIKE 'home_viewer:%' RETURNING substr(name, 13), value"


def upgrade() -> None:
    op.add_column("hilbot_stops", sa.Column("unfinished", sa.Boolean))
    op.create_index("hilbot_stops_unfinished", "hilbot_stops", ["unfinished"])
    op.create_table("hilbot_agent_posts", _key("owner"), _key("id"))
    op.create_table("hilbot_queued_files", _key("name"))
    op.create_table("hilbot_left_roots", _key("thread_id"), _key("ts"))
    op.create_table("hilbot_cut_offs", _key("owner"), sa.Column("seq", sa.BigInteger, nullable=False))
    op.create_table(
        "hilbot_servers",
        _key("id"),
        sa.Column("process", sa.Text, nullable=False),
        sa.Column("rules", sa.Text, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
    )
    viewers = op.create_table(
        "hilbot_home_viewers",
        _key("person_id"),
        sa.Column("page", sa.Integer, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    for statement in _MOVES:
        op.execute(sa.text(statement))
    for person_id, value in op.get_bind().execute(sa.text(_TAKE_VIEWERS)).all():
        page, at = json.loads(value)
        op.execute(viewers.insert().values(person_id=person_id, page=page, at=at))


def _key(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, primary_key=True)
