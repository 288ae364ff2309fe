"""What has been handled once already, so that a repeat of it does nothing."""

from sqlalchemy import Table, delete, select, update

from .schema import agent_posts, inbox, queued_files
from .transaction import Tx


def take(tx: Tx, channel: str, message_id: str) -> bool:
    """Note a message in Slack as handled. False if it was already."""
    return _is_new(tx, inbox, source=channel, id=message_id)


def link(tx: Tx, channel: str, message_id: str, request_id: str) -> None:
    """Note which request a message acted on."""
    tx.run(
        update(inbox).where(inbox.c.source == channel, inbox.c.id == message_id).values(request_id=request_id)
    )


def request_of(tx: Tx, channel: str, message_id: str) -> str | None:
    query = select(inbox.c.request_id).where(inbox.c.source == channel, inbox.c.id == message_id)
    return tx.run(query).scalar()


def take_agent_post(tx: Tx, asker: str, post_id: str) -> bool:
    return _is_new(tx, agent_posts, asker=asker, id=post_id)


def take_file(tx: Tx, name: str) -> bool:
    return _is_new(tx, queued_files, name=name)


def forget_files(tx: Tx, prefix: str) -> None:
    """Let the files whose names start with `prefix` be queued again."""
    tx.run(delete(queued_files).where(queued_files.c.name.startswith(prefix, autoescape=True)))


def _is_new(tx: Tx, table: Table, **row: str) -> bool:
    statement = tx.upsert(table).values(row).on_conflict_do_nothing()
    return tx.run(statement.returning(*table.primary_key)).first() is not None
