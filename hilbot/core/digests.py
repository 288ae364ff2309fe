"""Telling whether two calls have the same real values, when only masked ones may be stored."""

import hashlib
import hmac
from collections.abc import Mapping

from pydantic import JsonValue

from .audit import canonical
from .masking import MASK


def needs_digest(shown: Mapping[str, JsonValue]) -> bool:
    """Whether these arguments could stand for more than one call. A `SecretStr` does not count."""
    return MASK in canonical(shown)


def slow_digest(arguments: Mapping[str, JsonValue], run_id: str, key: str) -> str:
    """It takes tens of milliseconds and 16 MB on purpose, so call it off the event loop."""
    values, salt = (canonical(part).encode() for part in (dict(arguments), ["hilbot", run_id, key]))
    return hashlib.scrypt(hashlib.sha256(values).digest(), salt=salt, n=2**14, r=8, p=1, dklen=32).hex()


def peppered(digest: str, pepper: bytes) -> str:
    """What is stored. The pepper is not in the database, so a copy of that cannot even test a guess."""
    return hmac.new(pepper, f"hilbot arguments {digest}".encode(), "sha256").hexdigest()
