"""One table for the cursors of the audit chain's followers, and one for the audit channel's copies."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    cursors = op.create_table(
        "hilbot_cursors",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("seq", sa.BigInteger, nullable=False),
    )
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

    op.create_table(
        "hilbot_audit_copies",
        sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("ts", sa.Text, nullable=False),
    )
    # `request_id` held the channel and the ts, with a space between.
    space = f"{'instr' if connection.dialect.name == 'sqlite' else 'strpos'}(request_id, ' ')"
    op.execute(
        "INSERT INTO hilbot_audit_copies (seq, channel, ts) "
        f"SELECT CAST(id AS BIGINT), substr(request_id, 1, {space} - 1), substr(request_id, {space} + 1) "
        "FROM hilbot_inbox WHERE source = 'mirror'"
    )
    op.execute("DELETE FROM hilbot_inbox WHERE source = 'mirror'")
