"""What changed between two masked texts: in a file's edit, a patch or a review's retry."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from itertools import accumulate, groupby

from pydantic import JsonValue

from ...core.kinds.supervision import MOST_COMPARED
from ...core.masking import MASK, mask_text, visible
from ...core.wording import counted
from .blocks import Block, Fitted, fit_masked, leaf, paragraph, readable, size

# Comparing two texts in bounded time.

MOST_STEPS = 300_000

Span = tuple[bool, Sequence[str], Sequence[str]]  # Whether it changed, the old pieces and the new.


class _BoundedMatcher(SequenceMatcher[str]):
    """difflib can take cubic time. Once its steps are spent, what is left counts as replaced whole."""

    def __init__(self, old: Sequence[str], new: Sequence[str], steps: int) -> None:
        super().__init__(None, old, new, autojunk=len(new) > 2000)
        places: dict[str, list[int]] = vars(self)["b2j"]
        self._steps_before = [0, *accumulate(1 + len(places.get(piece, ())) for piece in old)]
        self._steps = steps

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        steps = self._steps_before[-1 if ahi is None else ahi] - self._steps_before[alo]
        if steps > self._steps:
            return Match(alo, blo, 0)
        self._steps -= steps
        return super().find_longest_match(alo, ahi, blo, bhi)


def compare(old: Sequence[str], new: Sequence[str], steps: int = MOST_STEPS) -> list[Span]:
    """Spans that cover both in order. With too few steps they are coarser, and still true."""
    start = common_length(old, new)
    end = common_length(old[start:][::-1], new[start:][::-1])
    old_rest, new_rest = old[start : len(old) - end], new[start : len(new) - end]
    spans = [
        (False, old[:start], new[:start]),
        *(
            (tag != "equal", old_rest[a:b], new_rest[c:d])
            for tag, a, b, c, d in _BoundedMatcher(old_rest, new_rest, steps).get_opcodes()
        ),
        (False, old[len(old) - end :], new[len(new) - end :]),
    ]
    return [span for span in spans if span[1] or span[2]]


def common_length(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((position for position, (a, b) in pairs if a != b), min(len(old), len(new)))


# Changes that leave no mark of their own: spacing, line endings, hidden characters and what is masked.

SPACES = str.maketrans({" ": "·", "\t": "→", "\n": "↵"})
_IN_A_HUNK = re.compile(r"(?!--- (?:a/|/dev/null)|\+\+\+ (?:b/|/dev/null))[-+ ]")
_INDENT_OR_TAB = re.compile(r"^[ \t]+|\t")


def visible_apart(old: str, new: str) -> tuple[str, str]:
    """Like `visible`, but a hidden character never looks like its own escape, typed out in either text."""
    both = old + "\n" + new
    typed = set(re.findall(r"\\u[0-9a-f]{4}|\\U[0-9a-f]{8}", both))
    opening = "⟨" * (1 + max(map(len, re.findall("⟨+", both)), default=0))
    marks = {ord(each): f"{opening}U+{ord(each):04X}⟩" for each in set(both) if visible(each) in typed}
    return visible(old.translate(marks)), visible(new.translate(marks))


def without_crlf(*texts: str, is_patch: bool = False) -> tuple[list[str], str]:
    """A text's versions without the carriage returns that are no change, and a note if all lines had one."""
    if not any("\r\n" in text for text in texts):
        return list(texts), ""
    ended = [set(text.split("\n")[:-1]) for text in texts]
    every = set[str]().union(*ended)
    of_the_file = {line for line in every if not is_patch or _IN_A_HUNK.match(line)}
    if all(line.endswith("\r") for line in of_the_file):
        return [text.replace("\r\n", "\n") for text in texts], ". Lines end with CRLF"
    kept = set.intersection(*ended) if len(texts) > 1 else set()
    # Only where that makes no two lines alike.
    taken = every | {text.rpartition("\n")[2] for text in texts}
    bare = {f"{line}\n": f"{line[:-1]}\n" for line in kept if line.endswith("\r") and line[:-1] not in taken}
    return ["".join(bare.get(line, line) for line in re.findall(r".*\n|.+", text)) for text in texts], ""


def caution(old: str, new: str) -> str:
    """What the diff of two masked texts cannot make plain, as sentences to follow its tally."""
    notes = []
    if old != new and old.replace("\r\n", "\n") == new.replace("\r\n", "\n"):
        notes.append("Only line endings differ")
    elif old != new and old.split() == new.split():
        notes.append("Only spacing or indentation differs")
    if MASK in old and MASK in new:
        notes.append("What is masked may differ too")
    return "".join(f". {note}" for note in notes)


def with_spacing(old: Sequence[str], new: Sequence[str]) -> tuple[list[str], list[str]]:
    """Changed lines, with marks for space at their ends, and for tabs where they could pass for spaces."""
    lines = [*old, *new]
    indents = "".join(line[: len(line) - len(line.lstrip(" \t"))] for line in lines)
    inner_tabs = {tuple(line.split()): line.strip().count("\t") for line in old}
    swaps_tabs = (" " in indents and "\t" in indents) or any(
        inner_tabs.get(tuple(line.split())) not in (None, line.strip().count("\t")) for line in new
    )
    marked = [_with_ending(line) for line in lines]
    if swaps_tabs:
        marked = [_INDENT_OR_TAB.sub(lambda run: run[0].translate(SPACES), line) for line in marked]
    return marked[: len(old)], marked[len(old) :]


def _with_ending(line: str) -> str:
    words = line.rstrip(" \t")
    return words + line[len(words) :].translate(SPACES)


# What changed between two masked texts: by lines for code, and by words for prose.

_CONTEXT_LINES, _CONTEXT_WORDS = 1, 5
_LONGEST_CONTEXT = 70
_LONGEST_CODE_LINE = 200
# A word with the space after it. Scripts that have no spaces go by the character.
_WORD = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]\s*|[^\s\u2e80-\u9fff\uff00-\uffef]+\s*|\s+")
_TOKEN = re.compile(r"\w+|\W")


@dataclass(frozen=True)
class Diff:
    spans: list[Span]
    unit: str  # "line" or "word"

    @property
    def tally(self) -> str:
        removed = sum(len(old) for changed, old, _ in self.spans if changed)
        added = sum(len(new) for changed, _, new in self.spans if changed)
        if not removed and not added:
            return "no change"
        kept = sum(len(old) for changed, old, _ in self.spans if not changed)
        return tally_of(added, removed, self.unit) + (f", {kept:,} unchanged" if kept else "")

    def draw(self, budget: int) -> Fitted:
        if not any(changed for changed, _, _ in self.spans):
            return Fitted([])
        if self.unit == "word":
            return _draw_words(self.spans, budget)
        return fit_masked("\n".join(_lines(self.spans)), budget, draw_patch)


def diff(old: str, new: str, *, prose: bool = False, steps: int = MOST_STEPS) -> Diff:
    """By words if it is prose, or if a changed line is too long to find the change in."""
    if not prose:
        spans = compare(_split(old, new), _split(new, old), steps)
        changed_lines = (line for changed, was, now in spans if changed and was and now for line in now)
        if all(len(line) <= _LONGEST_CODE_LINE for line in changed_lines):
            return Diff(spans, "line")
    return Diff(compare(_WORD.findall(old), _WORD.findall(new), steps), "word")


def diff_text(old: str, new: str) -> str:
    """A tally, and under it the changed lines of two masked texts."""
    (old, new), ends = without_crlf(old, new)
    was, now = visible_apart(old, new)
    spans = compare(_split(was, now), _split(now, was))
    return "\n".join([Diff(spans, "line").tally + caution(old, new) + ends, *_lines(spans)])


def draw_patch(text: str) -> list[Block]:
    """Changed lines are bold, as a phone wraps them and their signs are then easy to miss."""
    leaves: list[Block] = []
    for is_change, run in groupby(re.findall(r".*\n|.+", text), lambda line: line[0] in "+-"):
        lines = list(run)
        if [line[0] for line in lines] == ["-", "+"]:
            leaves += _with_changed_words(*lines)
        else:
            leaves.append(leaf("".join(lines), *(["bold"] if is_change else [])))
    return [element | {"language": "diff"} for element in paragraph(*leaves, kind="preformatted")]


def _with_changed_words(old: str, new: str) -> list[Block]:
    # With no steps, all between the common start and the common end is one change.
    spans = compare(_TOKEN.findall(old[1:].rstrip("\n")), _TOKEN.findall(new[1:].rstrip("\n")), steps=0)
    leaves = []
    for line, side in ((old, 0), (new, 1)):
        parts = [(changed, "".join(sides[side])) for changed, *sides in spans]
        start = "".join(text for changed, text in parts[:1] if not changed)
        middle = "".join(text for changed, text in parts if changed)
        end = line[1 + len(start) + len(middle) :]
        leaves += [leaf(line[0] + start, "bold"), leaf(middle, "bold", "underline"), leaf(end, "bold")]
    return leaves


def tally_of(added: int, removed: int, unit: str) -> str:
    return f"+{added:,} −{removed:,} {unit}{'' if max(added, removed) == 1 else 's'}"


def _split(text: str, other: str) -> list[str]:
    """A last line break counts as a line only if the other text lacks it."""
    if not text:
        return []
    return (text.removesuffix("\n") if not other or other.endswith("\n") else text).split("\n")


def _lines(spans: list[Span]) -> list[str]:
    lines: list[str] = []
    for position, (changed, old, new) in enumerate(spans):
        if changed:
            removed, added = with_spacing(old, new)
            lines += [f"- {line}" for line in removed] + [f"+ {line}" for line in added]
            continue
        head, skipped, tail = _context(old, _CONTEXT_LINES, position, len(spans))
        gap = [f"⋯ {counted(skipped, 'unchanged line')}"] if skipped else []
        lines += [*map(_unchanged, head), *gap, *map(_unchanged, tail)]
    return lines


def _context(
    pieces: Sequence[str], most: int, position: int, count: int
) -> tuple[Sequence[str], int, Sequence[str]]:
    """The pieces after the last change, how many are skipped, and those before the next change."""
    head, tail = most if position else 0, most if position < count - 1 else 0
    if len(pieces) <= head + tail + 1:
        return pieces, 0, []
    return pieces[:head], len(pieces) - head - tail, pieces[len(pieces) - tail :]


def _unchanged(line: str) -> str:
    return f"  {line[:_LONGEST_CONTEXT]}{'…' if len(line) > _LONGEST_CONTEXT else ''}"


def _draw_words(spans: list[Span], budget: int) -> Fitted:
    """One quoted passage for each group of changes, as many as fit."""
    elements: list[Block] = []
    passages = _passages(spans)
    for drawn, leaves in enumerate(passages):
        passage = paragraph(*leaves, kind="quote")
        if (budget := budget - size(passage) - 100) < 0:
            more = (
                f"and {counted(len(passages) - drawn, 'more change')}" if drawn else "Too much to mark here."
            )
            return Fitted(elements + paragraph(leaf(more, "italic")), cut=True)
        elements += passage
        budget += 100  # That was kept back for the last line.
    return Fitted(elements)


def _passages(spans: list[Span]) -> list[list[Block]]:
    passages: list[list[Block]] = [[]]
    for position, (changed, old, new) in enumerate(spans):
        if changed:
            passages[-1] += _marked("".join(old), "".join(new))
            continue
        head, skipped, tail = _context(old, _CONTEXT_WORDS, position, len(spans))
        if head:
            passages[-1].append(leaf(_flat(head) + ("…" if skipped else "")))
        if tail:
            passages.append([leaf("… " + _flat(tail))])
    return [leaves for leaves in passages if leaves]


def _flat(words: Sequence[str]) -> str:
    return re.sub(r"\s*\n\s*", " ↵ ", "".join(words))


def _marked(old: str, new: str) -> list[Block]:
    if _printed(old) == _printed(new):
        old, new = visible(old).translate(SPACES), visible(new).translate(SPACES)
    leaves = []
    for text, styles in ((old, ["strike"]), (new, ["bold", "code"])):
        if text:
            leaves += [leaf(_spelled_out(text), *styles), leaf(" ")]
    return leaves


def _printed(text: str) -> str:
    return "".join(each for each in text if visible(each) == each and not each.isspace())


def _spelled_out(changed: str) -> str:
    """Any space but a single one is marked, as the next line's indentation may be part of the change."""
    return re.sub(r"[ \t\n]{2,}|[\t\n]", lambda run: f" {run[0].translate(SPACES)} ", changed).strip()


# What a patch does, in a few words.

_PATCH_HEADER = re.compile(r"^--- .*\n\+\+\+ .*\n(?=@@)", re.MULTILINE)
_DELETED_FILE = re.compile(r"^(?:\*\*\* Delete File: |deleted file mode )", re.MULTILINE)
# What `git format-patch` puts around a diff, whose dashes remove nothing.
_MAIL = re.compile(r"\AFrom [0-9a-f]{40} (?s:.*?)\n(?=diff --git )|\n-- \n\d.*\n*\Z")
_FILE = re.compile(
    r"^(?:diff --git \S+ b/|\*\*\* (?:Add|Update|Delete) File: |--- .*\n\+\+\+ (?!/dev/null)(?:b/)?"
    r"|--- (?:a/)?(?=.*\n\+\+\+ /dev/null))([^\t\r\n]+)",
    re.MULTILINE,
)


def patch_tally(patch: str) -> str:
    lines = "\n" + _PATCH_HEADER.sub("", without_mail(patch))
    tally = tally_of(lines.count("\n+"), lines.count("\n-"), "line")
    deleted = len(_DELETED_FILE.findall(patch))
    return f"{tally}, deletes {counted(deleted, 'file')}" if deleted else tally


def without_mail(patch: str) -> str:
    return _MAIL.sub("", patch)


def patched_files(patch: str) -> list[str]:
    return [*dict.fromkeys(_FILE.findall(patch))]


# Finding edits in a call's arguments. The diff is worked out here, so it is never the agent's claim.

# These name texts whatever they hold.
_TEXT_PAIRS = [
    (f"old{ending}", f"new{ending}")
    for ending in ("_string", "_str", "_text", "_content", "_source", "String", "Text", "Content")
]
# These may as well be two dates or two names, which read better side by side.
_VAGUE_PAIRS = [("old", "new"), ("before", "after")]
_MOST_EDITS = 100


@dataclass(frozen=True)
class TextEdit:
    place: str  # In a list of edits, such as "2 of 3".
    old_name: str
    new_name: str
    old: str
    new: str
    rest: dict[str, JsonValue]  # What else a listed edit holds, such as `replace_all`.


def edits_in(arguments: Mapping[str, JsonValue]) -> Iterator[tuple[list[str], list[TextEdit]]]:
    """The edits, each with the names of the arguments that it stands for."""
    if pair := _pair_in(arguments, vague=False):
        old, new = pair
        yield [old, new], [TextEdit("", old, new, str(arguments[old]), str(arguments[new]), {})]
    for name, value in arguments.items():
        if isinstance(value, list) and 0 < len(value) <= _MOST_EDITS:
            edits = [_listed(f"{n} of {len(value)}", item) for n, item in enumerate(value, 1)]
            if all(edits):
                yield [name], list(filter(None, edits))


def _listed(place: str, item: JsonValue) -> TextEdit | None:
    if not isinstance(item, dict) or not (pair := _pair_in(item, vague=True)):
        return None
    rest = {name: value for name, value in item.items() if name not in pair}
    return TextEdit(place, *pair, str(item[pair[0]]), str(item[pair[1]]), rest)


def _pair_in(members: Mapping[str, JsonValue], *, vague: bool) -> tuple[str, str] | None:
    for pair in _TEXT_PAIRS + _VAGUE_PAIRS:
        old, new = members.get(pair[0]), members.get(pair[1])
        if isinstance(old, str) and isinstance(new, str):
            is_text = len(old) + len(new) > 120 or "\n" in old + new or (old + new).count(" ") > 2
            if vague or is_text or pair in _TEXT_PAIRS:
                return pair
    return None


# What a retry changed in a review's output.

_CODE_LINE = re.compile(r"^(?:```|\t|  +[^\s*\d-])", re.MULTILINE)
_LEAST_KEPT = 0.3  # Of the new text. Below it, marks would only be in the way.


def draw_changes(old: str, new: str, budget: int) -> Fitted:
    """The output itself follows, so changes that do not fit are no cut."""
    title = leaf("What changed", "bold")
    if len(old) + len(new) > MOST_COMPARED:
        about = f": too long to compare (over {MOST_COMPARED:,} characters). Both texts are in the thread."
        return Fitted(paragraph(title, about))
    if old == new:
        return Fitted(paragraph(title, ": nothing. The agent gave the same output."))
    old, new = mask_text(old), mask_text(new)
    compared = diff(readable(old), readable(new), prose=len(_CODE_LINE.findall(new)) * 4 <= new.count("\n"))
    kept = sum(len(now) for changed, _, now in compared.spans if not changed)
    if kept < _LEAST_KEPT * sum(len(now) for _, _, now in compared.spans):
        return Fitted(paragraph(title, f": it was rewritten ({compared.tally})"))
    drawn = compared.draw(budget - 250)
    return Fitted(
        paragraph(title, f": {compared.tally}{caution(old, new)}") + drawn.elements, differs=drawn.cut
    )
