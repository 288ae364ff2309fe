"""What stands in an erased record's place, and the record that accounts for it."""

from typing import Any

from .audit import AuditEvent, canonical

ERASED, PRUNED = "erased", "pruned"  # The kinds of an erasure record.
NO_SALT = ""  # The salt goes with the content, so that nobody can test a guess against the digest.

_BLANK = {
    name: "" if field.is_required() else field.default for name, field in AuditEvent.model_fields.items()
}


def blank(seq: int, at: str, type: str, kind: str, erasure: int) -> dict[str, Any]:
    """An erased record's event. A reported decision's kind is the agent's own text, so it goes too."""
    kept = {"seq": seq, "at": at, "type": type, "kind": ERASED if type == "HIL_REPORTED" else kind}
    return _BLANK | kept | {"data": {"erased_by": erasure}}


def erased_by(event: AuditEvent) -> int | None:
    """The number of the erasure record, if this event stands for an erased one."""
    erasure = None if event.asker else event.data.get("erased_by")
    return erasure if type(erasure) is int else None


def is_erasure(event: AuditEvent) -> bool:
    return event.type == "HIL_NOTE" and event.kind in (ERASED, PRUNED) and "records" in event.data


def remains(seq: int, at: str, type: str, kind: str) -> bytes:
    """What an erasure record's `sha256` covers of each record that it erased."""
    return canonical([seq, at, type, kind]).encode()


def extend(ranges: list[list[int]], seq: int) -> None:
    """Add a higher number to `[first, last]` pairs."""
    if ranges and ranges[-1][1] == seq - 1:
        ranges[-1][1] = seq
    else:
        ranges.append([seq, seq])
