"""Changing one member of a JSON settings file, and leaving the rest as it was typed, comments included."""

import json
import re
import textwrap
from typing import Any

_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/', re.DOTALL)


def parse(text: str) -> dict[str, Any]:
    settings = json.loads(_without_comments(text).rstrip() or "{}")
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def with_member(text: str, name: str, value: Any) -> str:
    """Raises `ValueError` if a comment would be lost."""
    if not _without_comments(text).strip():
        text += "\n{}\n" if text.strip() else "{}\n"
    plain = _without_comments(text)
    written = textwrap.indent(json.dumps(value, indent=2, ensure_ascii=False), "  ", bool).lstrip()
    if span := _spans(plain).get(name):
        if text[span] != plain[span]:
            raise ValueError(f'there are comments inside its "{name}"')
        return text[: span.start] + written + text[span.stop :]
    closing = plain.rindex("}")
    end = len(plain[:closing].rstrip())
    comma = "," if parse(text) else ""
    return f'{text[:end]}{comma}{text[end:closing].rstrip()}\n  "{name}": {written}\n{text[closing:]}'


def _without_comments(text: str) -> str:
    """All else keeps its place."""
    return _STRING_OR_COMMENT.sub(lambda it: it[0] if it[0][0] == '"' else re.sub(r".", " ", it[0]), text)


def _spans(plain: str) -> dict[str, slice]:
    """Where each top-level member's value is."""
    decoder, spans, end = json.JSONDecoder(), {}, plain.index("{") + 1
    while plain[end:].strip() != "}":
        name, end = decoder.raw_decode(plain, plain.index('"', end))
        start = len(plain) - len(plain[plain.index(":", end) + 1 :].lstrip())
        end = decoder.raw_decode(plain, start)[1]
        spans[name] = slice(start, end)
    return spans
