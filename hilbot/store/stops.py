"""Queries on stops, and on the askers that were cut off."""

from pydantic import ValidationError
from sqlalchemy import Text, bindparam, literal, select, true, update

from ..core.stops import ALL, Stop
from ..core.wire import describe
from .schema import cut_offs, stops
from .transaction import Tx, UnreadableRow

_COVERING = (
    select(stops.c.state)
    # Not OR, with which the index is used for the asker alone, and each call goes through all of its stops.
    .where(*(stops.c[name].in_([bindparam(name, type_=Text), literal(ALL)]) for name in ("asker", "run_id")))
    .order_by(stops.c.seq.desc())
)
_UNFINISHED = select(stops.c.state).where(stops.c.unfinished == true()).limit(1)


def covering(tx: Tx, asker: str, run_id: str) -> list[Stop]:
    """The stops that reach the run, newest first, with those that were lifted."""
    return [_load(state) for (state,) in tx.direct(_COVERING, asker=asker, run_id=run_id).fetchall()]


def in_force(tx: Tx, asker: str, run_id: str) -> Stop | None:
    return next((stop for stop in covering(tx, asker, run_id) if not stop.lifted), None)


def of_scope(tx: Tx, asker: str, run_id: str) -> Stop | None:
    """The stop in force of exactly this scope."""
    found = covering(tx, asker, run_id)
    return next((s for s in found if (s.asker, s.run_id, s.lifted) == (asker, run_id, False)), None)


def all_in_force(tx: Tx) -> list[Stop]:
    found = map(_load, tx.run(select(stops.c.state).order_by(stops.c.seq)).scalars())
    return [stop for stop in found if not stop.lifted]


def save(tx: Tx, stop: Stop) -> None:
    values = {"seq": stop.seq, "state": stop.model_dump_json()}
    statement = tx.upsert(stops).values(asker=stop.asker, run_id=stop.run_id, **values)
    tx.run(statement.on_conflict_do_update(index_elements=["asker", "run_id"], set_=values))


def first_unfinished(tx: Tx) -> Stop | None:
    """A stop that has open requests left to end."""
    state = tx.run(_UNFINISHED).scalar()
    return _load(state) if state else None


def set_unfinished(tx: Tx, stop: Stop, is_unfinished: bool) -> None:
    this = stops.c.asker == stop.asker, stops.c.run_id == stop.run_id
    tx.run(update(stops).where(*this).values(unfinished=is_unfinished or None))


def cut_off(tx: Tx, asker: str, seq: int) -> None:
    statement = tx.upsert(cut_offs).values(asker=asker, seq=seq)
    tx.run(statement.on_conflict_do_update(index_elements=["asker"], set_={"seq": seq}))


def cut_off_at(tx: Tx, asker: str) -> int | None:
    """The last audit record before the asker was cut off."""
    seq: int | None = tx.run(select(cut_offs.c.seq).where(cut_offs.c.asker == asker)).scalar()
    return seq


def _load(state: str) -> Stop:
    try:
        return Stop.model_validate_json(state)
    except ValidationError as error:  # It is never passed over, as the run would then go on.
        raise UnreadableRow(f"A row of {stops.name} cannot be read: {describe(error)}") from None
