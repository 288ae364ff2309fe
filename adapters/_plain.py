"""The shared helpers that need only the standard library, so that `hilbot hook` can afford them."""

import hashlib
import json
from collections.abc import Iterable

_LONGEST_NAME = 255


def name_from(*ids: object) -> str:
    """A framework's ids as a key or a run id. They can be any text, and those must be one short line."""
    name = "/".join(map(str, ids))
    if len(name) <= _LONGEST_NAME and name.isprintable() and name.strip():
        return name
    return digest(name)


def digest(*values: object) -> str:
    """A short name for JSON values, which is the same in every process."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def with_people_notes(text: str, notes: Iterable[str]) -> str:
    lines = [f"A person left this note for you: {note}" for note in notes]
    return "\n".join(filter(None, [text, *lines]))
