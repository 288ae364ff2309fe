"""The start of a value, so that no more of it is masked or laid out than can be shown."""

from pydantic import JsonValue

_LABELS = ("name", "Name", "key", "Key")  # Masking reads these to judge the value beside them.


def excerpt(value: JsonValue, length: int) -> JsonValue:
    """About the first `length` characters of `value`. It equals `value` if nothing was left out."""

    def take(part: JsonValue) -> JsonValue:
        nonlocal length
        length -= 1
        if isinstance(part, str):
            # A short text stays whole, as it may be the name that marks its neighbour as a secret.
            kept = part if len(part) <= max(length, 100) else part[: max(length, 100)] + "…"
            length -= len(kept)
            return kept
        if isinstance(part, list):
            items: list[JsonValue] = []
            for item in part:
                if length < 0:
                    return [*items, "…"]
                items.append(take(item))
            return items
        if isinstance(part, dict):
            members: dict[str, JsonValue] = {}
            for name, item in part.items():
                if length < 0:
                    labels = {key: take(part[key]) for key in _LABELS if isinstance(part.get(key), str)}
                    return {**labels, **members, "…": "…"}
                members[str(take(name))] = take(item)
            return members
        return part

    return take(value)
