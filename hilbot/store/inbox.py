"""What has been handled once already, so that a repeat of it does nothing."""

from sqlalchemy import delete, select, update

from .schema import inbox
from .transaction import Tx


def take(tx: Tx, source: str, message_id: str) -> bool:
    """Put a message in the inbox. False if it was there already."""
    statement = tx.upsert(inbox).values(source=source, id=message_id).on_conflict_do_nothing()
    return tx.run(statement.returning(inbox.c.id)).first() is not None


def forget(tx: Tx, source: str, prefix: str) -> None:
    """Let the messages whose ids start with `prefix` be taken again."""
    tx.run(delete(inbox).where(inbox.c.source == source, inbox.c.id.startswith(prefix, autoescape=True)))


def taken_from(tx: Tx, source: str) -> list[str]:
    return list(tx.run(select(inbox.c.id).where(inbox.c.source == source)).scalars())


def link(tx: Tx, source: str, message_id: str, request_id: str) -> None:
    """Note which request a message acted on."""
    tx.run(
        update(inbox).where(inbox.c.source == source, inbox.c.id == message_id).values(request_id=request_id)
    )


def request_of(tx: Tx, source: str, message_id: str) -> str | None:
    query = select(inbox.c.request_id).where(inbox.c.source == source, inbox.c.id == message_id)
    return tx.run(query).scalar()
