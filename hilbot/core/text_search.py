"""Finding a text however it was stored: in any case, Unicode form or spacing, and under JSON's escapes."""

import json
import re
import unicodedata
from collections.abc import Iterator

from .errors import InvalidRequest

_SHORTEST = 3
_MOST_NESTED = 3  # JSON in a string of JSON in a string of JSON.
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')
# hilbot's own ids, hashes, times and links. Any short number turns up in some of them by chance.
_GENERATED = re.compile(
    r"[0-9a-f]{32}|[0-9a-f]{64}|\d{10}\.\d+|\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}\+00:00|\S+/archives/\w+/p\d{16}\S*"
)
_COUNTERS = ("seq", "opened_seq", "card", "number", "version", "revision")


class SearchText:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self._folded = _fold(text)
        if len(self._folded) < (_SHORTEST if self._folded.isascii() else _SHORTEST - 1):
            raise InvalidRequest("That text is so short that nearly every record holds it. Give more of it.")

    def is_in(self, text: str) -> bool:
        for _ in range(_MOST_NESTED):
            if self._folded in _fold(text):
                return True
            if "\\" not in text:
                return False
            text = _ESCAPES.sub(lambda found: json.loads(f'"{found[0]}"'), text)
        return self._folded in _fold(text)

    def is_in_bytes(self, content: bytes) -> bool:
        encodings = ["utf-8"] + ["cp1252"] * (not self._folded.isascii())
        encodings += ["utf-16-le", "utf-16-be"] * (b"\0" in content)
        return any(self.is_in(content.decode(encoding, "replace")) for encoding in encodings)

    def is_in_row(self, stored: str) -> bool:
        """For a stored JSON object. Its own field names, counters and generated values do not count."""
        if not self.is_in(stored):
            return False
        try:
            values = [value for name, value in json.loads(stored).items() if name not in _COUNTERS]
        except (ValueError, AttributeError):
            return True
        return any(
            _fold(text) == self._folded if _GENERATED.fullmatch(text) else self.is_in(text)
            for text in _texts(values)
        )


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
