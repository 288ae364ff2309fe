"""Counts and values, as cards, audit records and commands write them."""

import json

from .masking import visible


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def literal(value: object, indent: int | None = None) -> str:
    """JSON, in which "1" differs from 1 and a newline cannot start a line. It does not mask."""
    return visible(json.dumps(value, ensure_ascii=False, indent=indent))
