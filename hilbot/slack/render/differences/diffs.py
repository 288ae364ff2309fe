"""What changed between two masked texts: by lines for code, and by words for prose."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ....core.masking import visible
from ....core.wording import counted
from ..blocks import Block, Fitted, fit_masked, leaf, paragraph, size
from .matching import MOST_STEPS, Span, compare
from .unseen_changes import SPACES, with_spacing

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
