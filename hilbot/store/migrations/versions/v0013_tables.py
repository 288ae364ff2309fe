"""New tables and columns, and homes for what the inbox and the facts held under prefixes."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_WAITS = "bucket LIKE 'held:%' OR bucket LIKE 'share:%'"
_MOVE_WAITS = f"""
UPDATE hilbot_outbox SET
    not_before = coalesce((SELECT next_at FROM hilbot_paces WHERE bucket = hilbot_outbox.bucket), 0),
    bucket = CASE WHEN bucket LIKE 'held:%' THEN 'post:' || channel ELSE 'look' END
WHERE {_WAITS}
"""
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
    """DELETE FROM hilbot_inbox WHERE source IN ('file', 'mirror')
        OR source LIKE 'agent:%' OR source LIKE 'left by %' OR source LIKE 'duplicate %'""",
    """INSERT INTO hilbot_cut_offs SELECT substr(name, 9), CAST(value AS BIGINT) FROM hilbot_facts
        WHERE name LIKE 'cut_off:%'""",
    # Servers are stopped for a migration, and announce themselves as they start.
    "DELETE FROM hilbot_facts WHERE name LIKE 'cut_off:%' OR name LIKE 'server:%'",
    "UPDATE hilbot_runs SET started_at = 0 WHERE started_at IS NULL",  # 0.1.0 did not store it.
]
_TAKE_VIEWERS = "DELETE FROM hilbot_facts WHERE name LIKE 'home_viewer:%' RETURNING substr(name, 13), value"


def upgrade() -> None:
    for table in ("runs", "requests", "tokens", "stops", "notes", "files", "grants"):
        op.execute(f"ALTER TABLE hilbot_{table} RENAME COLUMN owner TO asker")
    op.add_column("hilbot_runs", sa.Column("deciders", sa.Text))
    op.add_column("hilbot_runs", sa.Column("by_policy", sa.Boolean))
    op.add_column("hilbot_tokens", sa.Column("person", sa.Text))
    op.add_column("hilbot_stops", sa.Column("unfinished", sa.Boolean))
    op.create_index("hilbot_stops_unfinished", "hilbot_stops", ["unfinished"])
    _add_budgets_and_lists()
    _move_prefixed_rows()
    _move_cursors()
    _move_waits()


def _add_budgets_and_lists() -> None:
    op.create_table(
        "hilbot_charges", _key("request"), _key("key"), _text("budget"), _text("amount"), _time("at")
    )
    op.create_index("hilbot_charges_by_key", "hilbot_charges", ["key", "at"])
    op.create_index("hilbot_charges_by_budget", "hilbot_charges", ["budget", "at"])
    op.create_table("hilbot_budget_totals", _key("key"), _text("total"))
    op.create_table("hilbot_unlisted", _key("request_id"), _text("tally_id"), _time("at"))
    op.create_index("hilbot_unlisted_by_tally", "hilbot_unlisted", ["tally_id", "at"])


def _move_prefixed_rows() -> None:
    op.create_table("hilbot_agent_posts", _key("asker"), _key("id"))
    op.create_table("hilbot_queued_files", _key("name"))
    op.create_table("hilbot_left_roots", _key("thread_id"), _key("ts"))
    op.create_table("hilbot_cut_offs", _key("asker"), sa.Column("seq", sa.BigInteger, nullable=False))
    op.create_table("hilbot_servers", _key("id"), _text("process"), _text("rules"), _time("until"))
    viewers = op.create_table(
        "hilbot_home_viewers", _key("person_id"), sa.Column("page", sa.Integer, nullable=False), _time("at")
    )
    for statement in _MOVES:
        op.execute(sa.text(statement))
    for person_id, value in op.get_bind().execute(sa.text(_TAKE_VIEWERS)).all():
        page, at = json.loads(value)
        op.execute(viewers.insert().values(person_id=person_id, page=page, at=at))


def _move_cursors() -> None:
    """Webhooks and audit channels each kept their own place in the chain."""
    cursors = op.create_table("hilbot_cursors", _key("name"), sa.Column("seq", sa.BigInteger, nullable=False))
    op.execute(
        "INSERT INTO hilbot_cursors (name, seq) SELECT 'webhook:' || id, \"cursor\" FROM hilbot_webhooks"
    )
    op.drop_column("hilbot_webhooks", "cursor")

    connection = op.get_bind()
    facts = sa.table("hilbot_facts", sa.column("name", sa.Text), sa.column("value", sa.Text))
    for name, value in connection.execute(sa.select(facts).where(facts.c.name.startswith("mirror:"))).all():
        summary = json.loads(value)
        connection.execute(sa.insert(cursors).values(name=name, seq=summary.pop("seq")))
        connection.execute(sa.update(facts).where(facts.c.name == name).values(value=json.dumps(summary)))


def _move_waits() -> None:
    """An outbox row says for itself when it is due. It used to wait on a rate limit of its own."""
    op.add_column("hilbot_outbox", sa.Column("not_before", sa.Double, nullable=False, server_default="0"))
    op.create_index("hilbot_outbox_by_not_before", "hilbot_outbox", ["not_before"])
    op.execute(_MOVE_WAITS)
    op.execute(f"DELETE FROM hilbot_paces WHERE {_WAITS} OR bucket = 'prune'")  # The next is due at once.
    # Both held the time of queueing. `rank` is the one with indexes and no nulls.
    op.execute("UPDATE hilbot_outbox SET rank = queued_at WHERE queued_at IS NOT NULL")
    op.execute("ALTER TABLE hilbot_outbox DROP COLUMN queued_at")
    op.execute("ALTER TABLE hilbot_outbox RENAME COLUMN rank TO queued_at")


def _key(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, primary_key=True)


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, nullable=False)


def _time(name: str) -> sa.Column[float]:
    return sa.Column(name, sa.Double, nullable=False)
