"""Who is there just now: the servers that share the database, and the people who have App Home open."""

from dataclasses import asdict, dataclass

from sqlalchemy import delete, select

from .schema import home_viewers, servers
from .transaction import Tx


@dataclass(frozen=True)
class Server:
    process: str
    rules: str  # The SHA-256 of its file.
    until: float  # It is taken for dead from then on.


def announce_server(tx: Tx, now: float, server_id: str, server: Server) -> None:
    statement = tx.upsert(servers).values(id=server_id, **asdict(server))
    tx.run(statement.on_conflict_do_update(index_elements=["id"], set_=asdict(server)))
    tx.run(delete(servers).where(servers.c.until <= now))


def remove_server(tx: Tx, server_id: str) -> None:
    tx.run(delete(servers).where(servers.c.id == server_id))


def servers_that_differ(tx: Tx, now: float, server_id: str, rules: str) -> list[Server]:
    others = select(servers).where(servers.c.id != server_id, servers.c.until > now, servers.c.rules != rules)
    return [Server(row.process, row.rules, row.until) for row in tx.run(others.order_by(servers.c.id))]


def note_viewer(tx: Tx, person_id: str, page: int, at: float) -> None:
    statement = tx.upsert(home_viewers).values(person_id=person_id, page=page, at=at)
    tx.run(statement.on_conflict_do_update(index_elements=["person_id"], set_={"page": page, "at": at}))


def viewers_since(tx: Tx, since: float) -> dict[str, tuple[int, float]]:
    """Each one's page, and when they asked for it. Earlier viewers are forgotten."""
    tx.run(delete(home_viewers).where(home_viewers.c.at <= since))
    return {row.person_id: (row.page, row.at) for row in tx.run(select(home_viewers))}
