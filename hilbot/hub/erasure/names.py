"""Refusing the key or the id of an erased request."""

from ...core.errors import Conflict
from ...core.protocol import NewRequest
from ...store import erased_names
from ...store.transaction import Tx


def refuse_erased(tx: Tx, owner: str, new: NewRequest) -> None:
    """Nothing is left to say whether its call ran, so neither a rule nor a person may release it again."""
    if erased_names.has(tx, erased_names.of_id(new.id)):
        raise Conflict(f"The id {new.id} named a request that was erased. Make a new id for each request.")
    if new.key is not None and erased_names.has(tx, erased_names.of_key(owner, new.run.id, new.key)):
        raise Conflict(
            f"The key {new.key!r} in run {new.run.id!r} named a request that was erased or pruned, so its "
            "call may have run. To ask again all the same, use a new key."
        )
