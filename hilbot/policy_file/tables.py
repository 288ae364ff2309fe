"""What every section's reader needs: the TOML, its tables, and errors that name the place."""

import difflib
import re
import tomllib
from collections.abc import Collection
from typing import Any

from ..core.errors import SetupError, quoted

Table = dict[str, Any]


def parse(text: str, path: str) -> Table:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # The line is shown with escapes, as the cause is often a curly quote or an invisible space.
        found = re.search(r"at line (\d+)", str(error))
        lines = text.split("\n")
        line = f" It reads {quoted(lines[int(found[1]) - 1], ascii)}." if found else ""
        fix = 'Write name = value, with text in straight quotes: channel = "#prod".'
        raise SetupError(f"{path} is not valid TOML: {error}.{line} {fix}") from None


def tables_of(document: Table, section: str, path: str) -> list[Table]:
    tables = document.get(section, [])
    tables = [tables] if isinstance(tables, dict) else tables
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise SetupError(f"{path}: start each {section} with a line that reads [[{section}]].")
    return tables


def refuse_unknown(table: Table, known: Collection[str], place: str) -> None:
    for key in table:
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, n=1)
            fix = f"Did you mean {close[0]}?" if close else f"The keys here are: {', '.join(known)}."
            raise SetupError(f"{place}: unknown key {quoted(key)}. {fix}")


def text_at(table: Table, key: str, place: str) -> str | None:
    if key not in table:
        return None
    if not (isinstance(value := table[key], str) and value.strip()):
        raise SetupError(f"{place}: {key} must be one text in quotes, and not empty.")
    return value.strip()


def texts_at(table: Table, key: str, place: str) -> tuple[str, ...]:
    """One text or a list. An empty list is refused, as it could mean all or none."""
    if key not in table:
        return ()
    values = table[key] if isinstance(table[key], list) else [table[key]]
    if not values or not all(isinstance(value, str) and value.strip() for value in values):
        raise SetupError(
            f'{place}: {key} must be text in quotes, or a list such as ["a", "b"], and not empty.'
        )
    return tuple(value.strip() for value in values)
