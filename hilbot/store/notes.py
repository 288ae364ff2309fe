"""Notes that people have left for a run. Each is given once."""

import json

from sqlalchemy import bindparam, func, insert, or_, select, update

from .schema import notes
from .transaction import Tx

_DUE = (
    select(notes.c.seq, notes.c.text, notes.c.given_to)
    .where(notes.c.asker == bindparam("asker"), notes.c.run_id == bindparam("run_id"))
    .where(or_(notes.c.given_to.is_(None), notes.c.given_to == bindparam("taker")))
    .order_by(notes.c.seq)
)


def add(tx: Tx, asker: str, run_id: str, seq: int, text: str) -> None:
    tx.run(insert(notes), seq=seq, asker=asker, run_id=run_id, text=json.dumps(text))


def count_waiting(tx: Tx, asker: str, run_id: str) -> int:
    waiting = (notes.c.asker == asker) & (notes.c.run_id == run_id) & notes.c.given_to.is_(None)
    return int(tx.run(select(func.count()).where(waiting)).scalar_one())


def take(tx: Tx, asker: str, run_id: str, taker: str) -> tuple[list[str], list[int]]:
    """The texts, and the new ones' records. A `taker` gets its own again, so a lost response loses none."""
    rows = tx.direct(_DUE, asker=asker, run_id=run_id, taker=taker).fetchall()
    if new := [seq for seq, _, given_to in rows if given_to is None]:
        tx.run(update(notes).where(notes.c.seq.in_(new)).values(given_to=taker))
    return [json.loads(text) for _, text, _ in rows], new


def give_back(tx: Tx, asker: str, run_id: str, taker: str) -> list[int]:
    """Returns their records' numbers."""
    taken = (notes.c.asker == asker) & (notes.c.run_id == run_id) & (notes.c.given_to == taker)
    return sorted(tx.run(update(notes).where(taken).values(given_to=None).returning(notes.c.seq)).scalars())
