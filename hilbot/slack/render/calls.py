"""A call on a card: its arguments, who edited them, and its summary in one line."""

import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from heapq import nlargest
from itertools import islice

from pydantic import JsonValue

from ...core.kinds import Approval
from ...core.kinds.supervision import MOST_COMPARED, MOST_SHOWN
from ...core.masking import MASK, mask_arguments, visible
from ...core.request import Request
from ...core.wording import counted, literal
from .arguments import (
    barred,
    changes_text,
    draw_arguments,
    excerpt,
    line_count,
    long_outline,
    outline,
    shown_name,
)
from .blocks import (
    MOST_ROWS,
    Block,
    Fitted,
    box,
    fit_masked,
    leaf,
    one_line,
    paragraph,
    readable,
    shorten,
    size,
    table,
    width,
)
from .diffs import (
    MOST_STEPS,
    TextEdit,
    caution,
    diff,
    draw_patch,
    edits_in,
    patch_tally,
    patched_files,
    visible_apart,
    without_crlf,
    without_mail,
)
from .exact_text import draw_exact

# What kind of text an argument holds, for its highlighting and its file's extension.

# Only extensions that open as text: a file that a browser would run or draw is sent as .txt.
_LANGUAGES = {
    **{name: name for name in ("c", "cpp", "css", "diff", "go", "java", "json", "php", "sql", "swift")},
    **{name: name for name in ("toml", "yaml")},
    "py": "python",
    "js": "javascript",
    "jsx": "javascript",
    "ts": "typescript",
    "tsx": "typescript",
    "sh": "bash",
    "rb": "ruby",
    "rs": "rust",
    "kt": "kotlin",
    "cs": "csharp",
    "h": "c",
    "yml": "yaml",
    "md": "markdown",
    "tf": "hcl",
    "ini": "ini",
}
_BY_NAME = {"sql": "sql", "command": "sh", "cmd": "sh", "markdown": "md", "yaml": "yaml", "python": "py"}
_BY_START = {
    "diff": r"diff --git |From [0-9a-f]{40} |--- .*\n\+\+\+ |@@ .*@@|\*\*\* Begin Patch",
    "py": r"#!.*python|import \w+\n|from [\w.]+ import |def \w+\(",
    "sh": r"#!.*sh\b",
    "sql": r"(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|WITH)\s",
    "json": r'[\[{]\s*["{]',
}
_PATHS = ("file_path", "path", "filename", "file", "filePath")


def extension_of(name: str, arguments: Mapping[str, JsonValue]) -> str:
    text = arguments[name]
    if not isinstance(text, str):
        return "json"
    by_start = next((kind for kind, start in _BY_START.items() if re.match(start, text[:300])), None)
    if by_start == "diff" or (name in ("patch", "diff") and re.search(r"^[-+]", text[:2000], re.MULTILINE)):
        return "diff"
    paths = (path for key in _PATHS if isinstance(path := arguments.get(key), str))
    by_path = next(paths, "").rpartition(".")[2].lower()
    return _BY_NAME.get(name) or (by_path if by_path in _LANGUAGES else by_start) or "txt"


def language_of(extension: str) -> str | None:
    return _LANGUAGES.get(extension)


# A list of like records, as a table.

_MOST_COLUMNS, _LONGEST_CELL = 8, 200
# Text that needs no quotes to be told from a number, a switch or nothing.
_PLAINLY_TEXT = re.compile(r'(?!(?:true|false|null|-?[\d.]+(?:[eE][-+]?\d+)?)\Z)[^\s"\[{](?:.*\S)?')


def are_like_records(value: JsonValue) -> bool:
    """Judged by the first two. `draw_records` stops at any that is unlike them."""
    return isinstance(value, list) and len(value) > 1 and len(_rows(value[:2])) == 3


def draw_records(records: list[JsonValue], budget: int) -> Fitted:
    """As many masked records as fit, or nothing if one that would fit cannot be a row."""
    rows = _rows(records[: MOST_ROWS - 1])
    first = records[0]
    assert isinstance(first, dict)
    alignments = ["right" if type(value) in (int, float) else "left" for value in first.values()]
    room = budget - size(table(rows[:1], alignments))
    for count, row in enumerate(rows[1:], 1):
        if (room := room - size(table([row], [])["rows"])) < 0:
            return Fitted([table(rows[:count], alignments)] if count > 1 else [], cut=True)
    if len(rows) - 1 < len(records):
        return Fitted([], cut=True)
    return Fitted([table(rows, alignments)], differs=True)


def _rows(records: list[JsonValue]) -> list[list[str]]:
    first = records[0]
    if not isinstance(first, dict) or not 0 < len(first) <= _MOST_COLUMNS:
        return []
    rows = [[shown_name(name) for name in first]]
    for record in records:
        if not isinstance(record, dict) or record.keys() != first.keys():
            break
        if not all(map(_fits_a_cell, record.values())):
            break
        rows.append([_cell(record[name]) for name in first])
    return rows


def _fits_a_cell(value: JsonValue) -> bool:
    return len(value) <= _LONGEST_CELL if isinstance(value, str) else not isinstance(value, list | dict)


def _cell(value: JsonValue) -> str:
    return visible(value) if isinstance(value, str) and _PLAINLY_TEXT.fullmatch(value) else literal(value)


# A call's arguments on a card: the short ones first, then what it would change, then the long ones.

_LONGEST_SHORT = 100
_PREVIEW = 800  # The room for a long value on a card that cannot hold everything anyway.
_LEAST_ROOM = 500
_MOST_FILES = 5  # Each is a post, and Approve waits for them all.
_TOO_LONG = f"too long to compare (over {MOST_COMPARED:,} characters), so both texts are attached"


@dataclass(frozen=True)
class _Piece:
    names: list[str]
    draw: Callable[[int], Fitted]
    is_change: bool = False


@dataclass(frozen=True)
class ShownCall:
    arguments: Mapping[str, JsonValue]
    revealed: Collection[str]

    def draw(self, budget: int) -> tuple[Fitted, set[str]]:
        """The drawing, and the names of the arguments that may be cut short in it."""
        changes = list(self._changes())
        changed = {name for piece in changes for name in piece.names}
        short: dict[str, JsonValue] = {}
        long: list[_Piece] = []
        for name, value in self.arguments.items():
            if name in changed:
                continue
            if len(short) + len(long) > budget // 5 or _is_short(value):
                short[name] = value
            else:
                long.append(_Piece([name], partial(self._draw_long, name)))
        pieces = changes + long
        shown = draw_arguments(short, budget - min(len(pieces) * _LEAST_ROOM, budget // 2), self.revealed)
        cut = set(short) if shown.cut else set()
        drawn = _share(pieces, budget - size(shown.elements))
        for piece, fitted in zip(pieces, drawn, strict=False):
            shown += fitted
            cut.update(piece.names if fitted.cut else ())
        if left_out := [name for piece in pieces[len(drawn) :] for name in piece.names]:
            listed = shorten(
                ", ".join(shown_name(name[:80]) for name in [*dict.fromkeys(left_out)][:20]), 120
            )
            shown += fit_masked(
                listed, 300, lambda text: paragraph(leaf(f"There is more in {text}", "italic"))
            )
        return shown + Fitted([], cut=bool(left_out)), cut | set(left_out)

    def long_texts(self) -> dict[str, str]:
        """The arguments that get a file of their own, each with the end of that file's name."""
        lengths = {name: len(text) for name, text in self.arguments.items() if isinstance(text, str)}
        longest = [
            name for name in nlargest(_MOST_FILES, lengths, lengths.__getitem__) if lengths[name] > 700
        ]
        suffixes = {}
        for number, name in enumerate(filter(longest.__contains__, lengths), 1):
            is_plain = re.fullmatch(r"[A-Za-z_][\w-]{0,24}", name, re.ASCII) and name in self._masked(name, 0)
            suffixes[name] = f"-{name if is_plain else number}.{extension_of(name, self.arguments)}"
        return suffixes

    def text_of(self, name: str) -> str:
        (value,) = mask_arguments({name: self.arguments[name]}, self.revealed).values()
        return visible(str(value))

    def outline(self, without: Collection[str], *, is_masked: bool) -> str:
        """Every argument, for a file. Those in `without` have files of their own."""
        here = {**self.arguments, **dict.fromkeys(without, "")}
        masked = here if is_masked else mask_arguments(here, self.revealed)
        return "\n".join(
            f"{shown_name(shown)}: {'(in its own file)' if name in without else long_outline(value)}"
            for name, (shown, value) in zip(self.arguments, masked.items(), strict=True)
        )

    def in_full(self) -> Fitted:
        """Every argument as it was given, for a modal."""
        start = excerpt(dict(self.arguments), MOST_SHOWN)
        assert isinstance(start, dict)
        shown = draw_exact(self._exact_texts(mask_arguments(start, self.revealed)))
        return shown + Fitted([], cut=start != self.arguments)

    def _exact_texts(self, masked: dict[str, JsonValue]) -> Iterator[tuple[str, str]]:
        short = {name: value for name, value in masked.items() if _is_short(value)}
        if short:
            yield (
                "Arguments",
                "\n".join(f"{shown_name(name)}: {literal(value)}" for name, value in short.items()),
            )
        for name, value in masked.items():
            if name not in short:
                yield shown_name(name), visible(value) if isinstance(value, str) else outline(value)

    def _masked(self, name: str, length: int) -> dict[str, JsonValue]:
        return mask_arguments({name: excerpt(self.arguments[name], length)}, self.revealed)

    @cached_property
    def _edits(self) -> list[tuple[list[str], list[TextEdit]]]:
        return list(edits_in(self.arguments))

    def _changes(self) -> Iterator[_Piece]:
        every = [edit for _, edits in self._edits for edit in edits]
        is_too_long = sum(len(edit.old) + len(edit.new) for edit in every) > MOST_COMPARED
        for names, edits in self._edits:
            if is_too_long:
                label = " → ".join(map(shown_name, mask_arguments(dict.fromkeys(names))))
                yield _Piece(names, partial(_not_compared, label))
                continue
            for edit in edits:
                yield _Piece(
                    names, _DrawnEdit(edit, names, self, MOST_STEPS // len(every)).draw, is_change=True
                )

    def _draw_long(self, name: str, budget: int) -> Fitted:
        whole = self.arguments[name]
        # More is read than fits, so that the cut does not fall inside a secret.
        ((shown, value),) = self._masked(name, budget + 500).items()
        was_cut = Fitted([], cut=excerpt(whole, budget + 500) != whole)
        label, extension = leaf(shown_name(shown), "bold"), extension_of(name, self.arguments)
        budget -= size(label) + 130
        if isinstance(whole, list) and isinstance(value, list) and are_like_records(value):
            heading = Fitted(paragraph(label, f": {counted(len(whole), 'row')}"))
            if (rows := draw_records(value, budget)).elements:
                return heading + rows + was_cut
        about, text = "", outline(value)
        if isinstance(whole, str) and isinstance(value, str):
            (lines,), ends = without_crlf(value, is_patch=extension == "diff")
            was_cut += Fitted([], differs=bool(ends))
            if extension == "diff":
                about, text = f" patch, {patch_tally(whole)}{ends}", visible(lines)
            elif "\n" in value:
                about, text = f" text, {counted(line_count(whole), 'line')}{ends}", barred(lines)
            elif value == value.strip():
                about, text = " text", visible(value)
        draw = draw_patch if extension == "diff" else partial(box, language=language_of(extension))
        boxed = fit_masked(text, budget, draw)
        if boxed.cut and extension == "diff":  # Its changes say more than a commit's headers.
            boxed = fit_masked(without_mail(text), budget, draw, cut=True)
        return Fitted(paragraph(label, f":{about}")) + boxed + was_cut


@dataclass(frozen=True)
class _DrawnEdit:
    edit: TextEdit
    names: list[str]
    call: ShownCall
    steps: int

    def draw(self, budget: int) -> Fitted:
        heading, draw_diff = self._compared
        rest = draw_arguments(self.edit.rest, budget // 2, self._revealed(self.edit.rest))
        return Fitted(heading, differs=True) + rest + draw_diff(budget - size(heading + rest.elements))

    def _revealed(self, members: Collection[str]) -> Collection[str]:
        return members if set(self.names) <= set(self.call.revealed) else ()

    @cached_property
    def _compared(self) -> tuple[list[Block], Callable[[int], Fitted]]:
        edit = self.edit
        # They are masked under the argument's name, which may itself mark them as secret.
        texts: dict[str, JsonValue] = {edit.old_name: edit.old, edit.new_name: edit.new}
        (masked,) = mask_arguments({self.names[0]: texts}, self._revealed(self.names)).values()
        assert isinstance(masked, dict)
        (old, new), ends = without_crlf(*map(str, masked.values()))
        compared = diff(*visible_apart(old, new), steps=self.steps)
        (label,) = mask_arguments({self.names[0]: None})
        label = f"{shown_name(label)} {edit.place}" if edit.place else " → ".join(self.names)
        if old == new and MASK in new:
            # Most likely a secret is being replaced, so "no change" would be untrue.
            lines = "\n".join(line for line in new.split("\n") if MASK in line)
            heading = paragraph(leaf(label, "bold"), ": only what is masked can differ")
            return heading, lambda budget: fit_masked(barred(lines), budget, box)
        return paragraph(leaf(label, "bold"), f": {compared.tally}{caution(old, new)}{ends}"), compared.draw


def _is_short(value: JsonValue) -> bool:
    """Whether it reads well as JSON on one line. Escapes would double a path's backslashes."""
    if isinstance(value, str):
        return len(value) <= _LONGEST_SHORT and not re.search(r'[\n"\\]', value)
    is_whole = excerpt(value, _LONGEST_SHORT) == value
    return is_whole and len(literal(value)) <= _LONGEST_SHORT and not are_like_records(value)


def _not_compared(label: str, budget: int) -> Fitted:
    return Fitted(paragraph(leaf(label, "bold"), f": {_TOO_LONG}"), cut=True)


def _share(pieces: list[_Piece], budget: int) -> list[Fitted]:
    """All of them in full, or else the start of as many as there is room for."""
    drawn: list[Fitted] = []
    left = budget
    for piece in pieces:
        fitted = piece.draw(max(left, _LEAST_ROOM))
        if fitted.cut or (left := left - size(fitted.elements)) < 0:
            break
        drawn.append(fitted)
    else:
        return drawn
    drawn, left = [], budget - 200
    for position, piece in enumerate(pieces):
        share = max(left // (len(pieces) - position), _LEAST_ROOM)
        fitted = piece.draw(min(share, _PREVIEW * (3 if piece.is_change else 1)))
        if (left := left - size(fitted.elements)) < 0:
            break
        drawn.append(fitted)
    return drawn


# Who changed what in an approval's arguments.

_MOST_DRAWN = 8


def draw_edits(request: Request, approval: Approval, budget: int) -> Fitted:
    """The latest edits, as many as `budget` has room for. The rest are in the card's file."""
    edits = describe_edits(request, approval)
    latest = edits[-max(min(_MOST_DRAWN, budget // 400), 1) :]
    drawn = Fitted([], len(latest) < len(edits))
    for heading, changes in latest:
        draw = draw_patch if re.search(r"\n[-+] ", changes) else box
        drawn += Fitted(paragraph(leaf(heading, "italic"))) + fit_masked(changes, budget // len(latest), draw)
    return drawn


def describe_edits(request: Request, approval: Approval) -> list[tuple[str, str]]:
    """Each edit's heading and changes, oldest first, against the values that its maker saw."""
    described, arguments = [], approval.arguments
    for edit in request.edits:
        heading = f"Edited by {one_line(edit.by.name, 60)}" if edit.by else "Edited"
        described.append((heading, changes_text(arguments, edit.patch, approval.revealed)))
        arguments = arguments | edit.patch
    return described


# What a call would run, on one line: `Bash: rm -rf build`, or `refund · amount: 250 EUR · order: A-17`.

_SUBJECTS = ("command", "cmd", "sql", "query", "script", "code", "file_path", "path", "filename", "url")
# The agent's own account of a call, and the texts of an edit, which say little on one line.
_LEFT_OUT = {"description", "justification", "old_string", "new_string", "old_str", "new_str"}
_MOST_ARGUMENTS, _LONGEST_VALUE, _MOST_READ = 12, 60, 1000
_MOST_SEARCHED = 50_000
# Words in the names of arguments that say how much, who, where and which, in the order of showing.
_LEADING = [
    set(words.split())
    for words in (
        "amount total price cost sum quantity qty cents",
        "from source src sender",
        "to recipient recipients payee destination dest dst target",
        "cc bcc",
        "user username customer account email phone owner assignee member iban",
        "env environment host cluster namespace region database db table bucket repo branch channel address",
        "id order name",
    )
]
_PROSE = {"body", "subject", "text", "message", "content", "reason", "note", "comment", "description"}


def prominence(name: str) -> int:
    """A sort key for arguments. It only orders them, so a name that misleads hides nothing."""
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name[:80])]
    if _PROSE.intersection(words[-1:]):
        return len(_LEADING) + 1
    return next((rank for rank, known in enumerate(_LEADING) if known.intersection(words)), len(_LEADING))


def call_summary(
    action: str, arguments: Mapping[str, JsonValue], limit: int, revealed: Collection[str] = ()
) -> str:
    """The action and its main arguments, masked, in at most `limit` characters. It is not escaped."""
    subject = next((name for name in _SUBJECTS if _is_subject(name, arguments.get(name))), None)
    ranked = sorted(islice(arguments, _MOST_READ), key=prominence)
    names = [*([subject] if subject else []), *ranked[:_MOST_ARGUMENTS]]
    values = mask_arguments({name: excerpt(arguments[name], _MOST_READ) for name in names}, revealed)
    patches = {name: files for name in values if (files := _files_of_patch(name, arguments, revealed))}
    values, subject = values | patches, subject or next(iter(patches), None)
    if text := _flat(_subject_text(values.pop(subject))) if subject else "":
        values = {name: value for name, value in values.items() if name not in _LEFT_OUT}
    amount, currency = values.get("amount"), values.get("currency")
    if isinstance(amount, str | int | float) and isinstance(currency, str):
        values["amount"] = f"{amount} {values.pop('currency')}"
    parts = {
        name: f" · {shown_name(one_line(name, 30))}: {shown}"
        for name, value in values.items()
        if (shown := _brief(value, arguments.get(name)))
    }
    line = one_line(action, limit)
    if text:  # A long command or query leaves room to say where it would run.
        leading = "".join(part for name, part in parts.items() if prominence(name) < len(_LEADING))
        is_path = subject in _PATHS and len(str(arguments[subject])) <= _MOST_READ
        cut = _without_middle if is_path else shorten
        line = cut(f"{line}: {text}", max(limit - width(leading) - bool(leading), limit * 2 // 3))
    return shorten(line + "".join(parts.values()), limit)


def _without_middle(text: str, limit: int) -> str:
    """Paths in one project start alike, and their ends tell them apart."""
    if width(text) <= limit:
        return text
    start = shorten(text, limit // 2)
    return start + shorten(text[::-1], limit - width(start))[::-1].removeprefix("…")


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


def _brief(value: JsonValue, whole: JsonValue) -> str:
    if value in (None, "", MASK, [], {}):
        return ""
    if isinstance(value, str):
        if isinstance(whole, str) and (lines := whole.rstrip("\n").count("\n")):
            return f"{lines + 1:,} lines"
        text = shorten(_flat(value), _LONGEST_VALUE)
        return literal(text) if "·" in text else text  # Or its end could pass for another argument.
    if isinstance(value, dict):
        value = {name: value[name] for name in sorted(value, key=prominence)}
    text = literal(value)
    if isinstance(whole, list) and isinstance(value, list) and len(text) > _LONGEST_VALUE:
        if len(whole) > 1 and isinstance(value[0], str):
            return f"{shorten(literal(value[0]), 40)} and {len(whole) - 1:,} more"
        return counted(len(whole), "item")
    return shorten(text, _LONGEST_VALUE)


def _flat(text: str) -> str:
    # A command's second line must not read as more words of its first.
    return " ↵ ".join(" ".join(line.split()) for line in readable(text).split("\n") if line.strip())
