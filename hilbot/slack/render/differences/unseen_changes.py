"""Changes that leave no mark of their own: spacing, line endings, hidden characters and what is masked."""

import re
from collections.abc import Sequence

from ....core.masking import MASK, visible

SPACES = str.maketrans({" ": "·", "\t": "→", "\n": "↵"})
_INDENT_OR_TAB = re.compile(r"^[ \t]+|\t")


def visible_apart(old: str, new: str) -> tuple[str, str]:
    """Like `visible`, but a hidden character never looks like its own escape, typed out in either text."""
    both = old + "\n" + new
    typed = set(re.findall(r"\\u[0-9a-f]{4}|\\U[0-9a-f]{8}", both))
    opening = "⟨" * (1 + max(map(len, re.findall("⟨+", both)), default=0))
    marks = {ord(each): f"{opening}U+{ord(each):04X}⟩" for each in set(both) if visible(each) in typed}
    return visible(old.translate(marks)), visible(new.translate(marks))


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
