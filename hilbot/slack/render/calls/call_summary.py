"""What a call would run, on one line: `Bash: rm -rf build`, or `refund · 250 EUR · A-17`."""

import shlex
from collections.abc import Collection, Mapping
from itertools import islice

from pydantic import JsonValue

from ....core.masking import MASK, mask_arguments
from ....core.wording import literal
from ..blocks import one_line, readable, shorten
from ..differences.patches import patched_files
from ..excerpts import excerpt
from ..languages import extension_of

_SUBJECTS = ("command", "cmd", "sql", "query", "script", "code", "file_path", "path", "filename", "url")
# The agent's own account of a call, and the texts of an edit, which say little on one line.
_LEFT_OUT = {"description", "justification", "old_string", "new_string", "old_str", "new_str"}
_MOST_ARGUMENTS, _LONGEST_VALUE, _MOST_READ = 12, 60, 1000
_MOST_SEARCHED = 50_000


def call_summary(
    action: str, arguments: Mapping[str, JsonValue], limit: int, revealed: Collection[str] = ()
) -> str:
    """The action and its main arguments, masked, in at most `limit` characters. It is not escaped."""
    subject = next((name for name in _SUBJECTS if _is_subject(name, arguments.get(name))), None)
    names = [*([subject] if subject else []), *islice(arguments, _MOST_ARGUMENTS)]
    values = mask_arguments({name: excerpt(arguments[name], _MOST_READ) for name in names}, revealed)
    patches = {name: files for name in values if (files := _files_of_patch(name, arguments, revealed))}
    values, subject = values | patches, subject or next(iter(patches), None)
    if len(values) == 1 and isinstance(next(iter(values.values())), str):
        subject = next(iter(values))
    line = one_line(action, limit)
    if subject and (text := _flat(_subject_text(values.pop(subject)))):
        line += f": {text}"
        values = {name: value for name, value in values.items() if name not in _LEFT_OUT}
    if isinstance(values.get("amount"), str | int | float) and isinstance(values.get("currency"), str):
        values = {"amount": f"{values.pop('amount')} {values.pop('currency')}", **values}
    parts = (_part(name, value, arguments.get(name)) for name, value in values.items())
    return shorten(" · ".join([line, *filter(None, parts)]), limit)


def _files_of_patch(name: str, arguments: Mapping[str, JsonValue], revealed: Collection[str]) -> str:
    """Empty unless it is a patch, whose first line says little. A command is never taken for one."""
    patch = arguments.get(name)
    if name in _SUBJECTS or not isinstance(patch, str) or extension_of(name, arguments) != "diff":
        return ""
    files = patched_files(patch[:_MOST_SEARCHED])
    listed = ", ".join(files[:3]) + (" and more" if len(files) > 3 or len(patch) > _MOST_SEARCHED else "")
    return str(*mask_arguments({name: listed[:_MOST_READ]}, revealed).values()) if files else ""


def _is_subject(name: str, value: JsonValue) -> bool:
    if name in ("command", "cmd") and isinstance(value, list):
        return all(isinstance(word, str) for word in value[:_MOST_READ])
    return isinstance(value, str)


def _subject_text(value: JsonValue) -> str:
    return shlex.join(map(str, value)) if isinstance(value, list) else str(value)


def _part(name: str, value: JsonValue, whole: JsonValue) -> str:
    """A text mostly explains itself. A number, a switch or a collection needs its name."""
    label = one_line(name, 30)
    if value in (None, "", MASK, [], {}):
        return ""
    if isinstance(value, str):
        if isinstance(whole, str) and (lines := whole.rstrip("\n").count("\n")):
            return f"{label}: {lines + 1:,} lines"
        return shorten(_flat(value), _LONGEST_VALUE)
    text = literal(value)
    if isinstance(whole, list) and len(text) > _LONGEST_VALUE:
        return f"{label}: {len(whole):,} {'item' if len(whole) == 1 else 'items'}"
    return shorten(text if name == "amount" else f"{label}: {text}", _LONGEST_VALUE)


def _flat(text: str) -> str:
    # A command's second line must not read as more words of its first.
    return " ↵ ".join(" ".join(line.split()) for line in readable(text).split("\n") if line.strip())
