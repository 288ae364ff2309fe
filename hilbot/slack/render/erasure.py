"""What an erasure leaves of each of the bot's messages."""

import html
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple, Protocol

from ...core.batches import numbered
from ...core.erasure import Selection
from ...core.tallies import LIST_TITLE
from ..wire_text import tables_in
from .audit_channel import CHECKPOINT_TITLE
from .audit_lines import CARD_MARK, ERASED, draw_erased, draw_erased_line, read_audit_marks
from .blocks import Block, Drawn, box, leaf, one_line, paragraph
from .controls import read_card_mark
from .merged import MERGED_MARK, PART_MARK, REMARK_MARK
from .tallies import CALL_START, LATEST_LABEL, LATEST_MARK, LIST_MARK, TALLY_TITLE

# Taking some calls out of a message that shows several: a shared card, or a tally.
#
# The message is edited and not drawn anew, since Slack has the only copy of a call that was pruned.

_LABEL = re.compile(r"\s*#(\d+)")
_WHICH = re.compile(r": (#\d+(?:(?:–|, )#\d+)*)")  # In a line of the summary.


class _Row(NamedTuple):
    number: int
    parts: list[Block]  # Its label and its text, or its cells.


def rows_of(blocks: list[Block]) -> list[int]:
    """The numbers of the calls that a shared card shows."""
    return [row.number for row in _last_rows(blocks)[1]]


def card_without(blocks: list[Block], numbers: Collection[int]) -> list[Block]:
    blocks = deepcopy(blocks)
    holder, rows = _last_rows(blocks)
    kept = [row.parts for row in rows if row.number not in numbers]
    if holder["type"] == "table":
        holder["rows"][1:] = kept
    elif holder["type"] == "rich_text_preformatted":
        heading = _text(holder).partition("\n")[0]
        holder["elements"] = [leaf("\n".join([heading, *(line["text"] for (line,) in kept)]))]
    else:
        holder["elements"] = [part for parts in kept for part in parts]
        holder["elements"][0]["text"] = holder["elements"][0]["text"].lstrip()
    position = next(n for n, block in enumerate(blocks) if any(each is holder for each in _elements([block])))
    summary = next(block for block in blocks[position + 1 :] if block["type"] == "rich_text")
    summary["elements"] = [line for each in summary["elements"] for line in _account_without(each, numbers)]
    summary["elements"] += paragraph(leaf(f"{numbered(numbers)} · {ERASED}", "italic"))
    return blocks


def _elements(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from block["elements"] if block["type"] == "rich_text" else [block]


def _last_rows(blocks: list[Block]) -> tuple[Block, list[_Row]]:
    """The last, as the arguments above them may look like rows. An open card may have no summary to edit."""
    ending = max((n for n, block in enumerate(blocks) if block["type"] == "rich_text"), default=0)
    found = [(element, rows) for element in _elements(blocks[:ending]) if (rows := _rows(element))]
    return found[-1] if found else ({}, [])


def _rows(element: Block) -> list[_Row]:
    groups: list[list[Block]] = []
    if element["type"] == "table":
        groups = element["rows"][1:]
    elif element["type"] == "rich_text_preformatted":  # A second table, which is drawn as text.
        groups = [[leaf(line)] for line in _text(element).split("\n")[1:]]
    elif element["type"] == "rich_text_section":
        for part in element["elements"]:
            if part.get("style", {}).get("bold"):
                groups.append([part])
            elif groups:
                groups[-1].append(part)
    labels = ((_LABEL.match(_text(parts[0])), parts) for parts in groups)
    return [_Row(int(label[1]), parts) for label, parts in labels if label]


def _account_without(line: Block, numbers: Collection[int]) -> list[Block]:
    """A line that says who decided some calls, and why. It goes with the last of them."""
    outcome, *rest = line["elements"]
    text = "".join(map(_text, rest))
    if (which := _WHICH.search(text)) is None:
        return [line]
    spans = [[int(end) for end in re.findall(r"\d+", span)] for span in which[1].split(",")]
    left = [number for ends in spans for number in range(ends[0], ends[-1] + 1) if number not in numbers]
    return paragraph(outcome, text[: which.start(1)] + numbered(left) + text[which.end() :]) if left else []


def tally_without(
    blocks: list[Block], selects: Callable[[str], bool], *, is_latest_erased: bool
) -> list[Block]:
    """The counts stay. The latest call goes with its Stop button, which would find no request."""
    heading, counts, *rest = deepcopy(blocks)
    last = _text(counts["elements"][-1])
    if last.startswith(LATEST_LABEL) and (is_latest_erased or selects(last)):
        counts["elements"].pop()
        if str(counts.get("block_id")).startswith(LATEST_MARK):
            del counts["block_id"]
        rest = [block for block in rest if block["type"] != "actions"]
    for row in counts["elements"][1]["elements"]:
        for name in (part for part in row["elements"] if part.get("style")):
            # A name that is cut short may show some of the text.
            if selects(name["text"]) or (is_latest_erased and name["text"].endswith("…")):
                name["text"] = "(erased)"
    return [heading, counts, *rest]


def _text(part: Block) -> str:
    return str(part["text"]) if "text" in part else "".join(map(_text, part.get("elements", ())))


# Which of the bot's messages an erasure takes, and what is left of each.

Message = Mapping[str, Any]

# How the bot's reminders, calls to deputies, files and files sent as text name their card or record.
_OF_CARD = re.compile(
    r"(?:Reminder|Escalated)[^#]*#(\d+)|The agent attached this to card #(\d+)"
    r"|(?:approval|question|form|review)-(\d+)[-.]|<[@!][^#]*, you may now decide [^#]*#(\d+)"
)
_LINE_OF_CARD = re.compile(r"\s*HIL_\w+ .* · card #(\d+)$", re.M)
_OF_RECORD = re.compile(r"audit-(\d{1,18})\.txt|The agent attached this \(audit record (\d{1,18})\)")
_CARD_NUMBERS = re.compile(r"\*(#\d[^A-Z*]*)")
# Times, record numbers, hashes and links, in which any short number turns up by chance.
_GENERATED = re.compile(r"<!date\^[^>]*>|record \d+(?:,| ·) [0-9a-f]{12}|\S+/archives/\w+/p\d{16}\S*")
_RUN = re.compile(r"(?:^| · )run (.+?)(?:$| · )", re.M)
_TAG = "post:"
_LISTED = re.compile(rf"{CALL_START}(\d{{1,18}}) · (?:[\d :-]+ · )?(.*)")
_HOLD_WORDS = (
    *("text", "value", "url", "elements", "fields", "rows"),
    *("accessory", "options", "blocks", "attachments"),
)


class Fates(Protocol):
    """True is for what is erased, False for what must stay, and None for the rest."""

    def fate_of_request(self, request_id: str) -> bool | None: ...

    def fate_of_row(self, channel: str, root: str, number: int) -> bool | None: ...

    def fate_of_record(self, seq: int) -> bool | None: ...


class ThreadJudge:
    """Takes one thread's messages. A card, or its audit line, must come before all that refers to it."""

    def __init__(
        self, selection: Selection, fates: Fates, channel: str, root: str, *, is_the_runs_own: bool
    ) -> None:
        self._selection, self._fates, self._is_the_runs_own = selection, fates, is_the_runs_own
        self._fate_of_row = partial(fates.fate_of_row, channel, root)
        self._cards: dict[int, bool | None] = {}
        self.run_id: str | None = None  # As the latest message that names a run gives it.
        self._link = ""

    def turn_to(self, message: Message, link: str) -> None:
        """So that the preview can say where a match is."""
        self._link = link
        self._note_run(message.get("blocks") or [])

    def _note_run(self, blocks: list[Block]) -> None:
        if named := _RUN.search(words(blocks[:1])):
            self.run_id = named[1]

    def rewritten(self, message: Message) -> Drawn | None:
        """None if it stays as it is. Audit lines keep their hashes, and a post its tag."""
        blocks = message.get("blocks") or []
        tags = [block["block_id"] for block in blocks if str(block.get("block_id")).startswith(_TAG)]
        tail = [{"type": "divider", "block_id": tag} for tag in tags]
        if read_audit_marks(blocks[:1]) and words(blocks[0]).startswith(CHECKPOINT_TITLE):
            return None  # It has its record's mark, and none of that record's content.
        if blocks and blocks[0].get("block_id") == LIST_MARK:
            left = self.list_without(listed := _text(blocks[1]))
            kept = [blocks[0], blocks[1] | {"elements": box(left)}, *blocks[2:]]
            return None if left == listed else Drawn(LIST_TITLE, kept)
        if blocks and blocks[0].get("block_id") == MERGED_MARK:
            return self._merged(blocks)
        if read_audit_marks(blocks):
            return self._lines(blocks, tail)
        first_id = str(blocks[0].get("block_id")) if blocks else ""
        if first_id.startswith(CARD_MARK):
            self._cards |= dict.fromkeys(_numbers(first_id), True)
            return None
        if message.get("text") == ERASED:
            return None
        if (mark := read_card_mark(blocks)) and (found := _CARD_NUMBERS.search(words(blocks[0]))):
            numbers = _numbers(found[1])
            card = draw_erased(f"{CARD_MARK}{numbers[0]}-{numbers[-1]}", found[1].strip())
            if mark.revision == 0 and (rows := rows_of(blocks)):
                return self._shared_card(message, rows, Drawn(ERASED, [card, *tail]))
            if (fate := self._fates.fate_of_request(mark.request_id)) is None:
                fate = self.selects(words(message)) or None
            self._cards |= dict.fromkeys(numbers, fate)
            return Drawn(ERASED, [card, *tail]) if fate else None
        if words(blocks[:1]).startswith(f"*{TALLY_TITLE}*") and not self.selects(words(blocks[0])):
            rest = tally_without(blocks, self.selects, is_latest_erased=self._is_latest_erased(blocks))
            ids = {block.get("block_id") for block in rest}
            if not self.selects(words(rest)):
                untagged = [block for block in tail if block["block_id"] not in ids]
                return None if rest == blocks else Drawn(message["text"], rest + untagged)
        fate = self.fate_by_name(message.get("text") or "")
        is_taken = self.selects(words(message)) if fate is None else fate
        return Drawn(ERASED, [draw_erased(None), *tail]) if is_taken else None

    def list_without(self, listed: str) -> str:
        """A list of automatic calls, in which each erased one keeps only its record's number."""
        lines, is_run_taken = listed.split("\n"), False
        for position, line in enumerate(lines):
            if call := _LISTED.fullmatch(line):
                fate = self._fates.fate_of_record(int(call[1]))
                # A pruned call is known only by what the list shows of it.
                if fate or (fate is None and call[2] != ERASED and (is_run_taken or self._holds(call[2]))):
                    lines[position] = f"{CALL_START}{call[1]} · {ERASED}"
            elif line and line != ERASED:
                self.run_id = named[1] if (named := _RUN.search(line)) else None
                if is_run_taken := self.selects(line):
                    lines[position] = ERASED
            else:
                is_run_taken = False
        return "\n".join(lines)

    def _holds(self, text: str) -> bool:
        return self._selection.run_id is None and self.selects(text)

    def _shared_card(self, message: Message, rows: list[int], erased: Drawn) -> Drawn | None:
        fates = {number: self._fate_of_row(number) for number in rows}
        for number in rows:
            if fates[number] is None:  # A pruned call is known only by what the card shows of it.
                alone = card_without(message["blocks"], set(rows) - {number})
                fates[number] = self.selects(words(alone)) or None
        self._cards |= fates
        if all(fates.values()):
            return erased
        taken = {number for number, fate in fates.items() if fate}
        return Drawn(message["text"], card_without(message["blocks"], taken)) if taken else None

    def fate_by_name(self, name: str) -> bool | None:
        if found := _OF_RECORD.match(name):
            return self._fates.fate_of_record(int(found[1] or found[2]))
        return self._cards.get(_card_named(name) or 0)

    def awaits_its_card(self, message: Message) -> bool:
        """As a file does whose card was deleted, and is further down or known only from its audit line."""
        number = _card_named(name_of(message))
        return number is not None and number not in self._cards

    def selects(self, text: str) -> bool:
        if self._selection.run_id is None:
            return self._selection.holds(text, run_id=self.run_id, place=self._link)
        return self.names_it(text)

    def names_it(self, text: str) -> bool:
        """The same, for what cannot be erased and so has no place in the preview."""
        if (run_id := self._selection.run_id) is None:
            return self._selection.holds(text)
        names = "|".join(re.escape(one_line(run_id, limit)) for limit in (60, 80))
        return self._is_the_runs_own or bool(re.search(rf"(?:^| · )run (?:{names})(?:$| · )", text, re.M))

    def _is_latest_erased(self, blocks: list[Block]) -> bool:
        """A tally's block id names its latest call, of which it shows the start."""
        ids = (str(block.get("block_id")) for block in blocks)
        latest = (id.removeprefix(LATEST_MARK) for id in ids if id.startswith(LATEST_MARK))
        return any(map(self._fates.fate_of_request, latest))

    def _merged(self, blocks: list[Block]) -> Drawn | None:
        """Each part of a merged message is judged as the message that it would have been."""
        heading, *merged, tag = blocks
        starts = _marked(PART_MARK, CARD_MARK, "card:", "audit:")
        kept = [block for part in _split(merged, starts) for block in self._part(part)]
        return None if kept == merged else Drawn(ERASED, [heading, *kept, tag])

    def _part(self, part: list[Block]) -> list[Block]:
        if read_audit_marks(part):
            return self._line(part)
        if not _marked(PART_MARK)(part[0]):
            card = self.rewritten({"blocks": part})
            return card.blocks if card else part
        self._note_run(part)
        head, *remarks = _split(part, _marked(REMARK_MARK))  # A reminder, or the label of those remarks.
        fate = self.fate_by_name(words(head))
        if self.selects(words(head)) if fate is None else fate:
            return _erased(part)
        kept = (_erased(remark) if self.selects(words(remark)) else remark for remark in remarks)
        return head + [block for remark in kept for block in remark]

    def _lines(self, blocks: list[Block], tail: list[Block]) -> Drawn | None:
        """One message may hold several lines, of which only some go."""
        if read_audit_marks(blocks[:1]):
            lines = _split(blocks, lambda block: bool(read_audit_marks([block])))
            kept = [block for line in lines for block in self._line(line)]
        else:  # A shared card's: a heading with people's words, and then a block for each record.
            groups = _split(
                blocks, lambda block: block["type"] == "rich_text" and not read_audit_marks([block])
            )
            kept = [block for group in groups for block in self._group(*group)]
        if kept == blocks:
            return None
        ids = {block.get("block_id") for block in kept}
        return Drawn(ERASED, kept + [block for block in tail if block["block_id"] not in ids])

    def _line(self, line: list[Block]) -> list[Block]:
        for seq, hash in read_audit_marks(line):
            erased, fate = draw_erased_line(seq, hash), self._fates.fate_of_record(seq)
            if fate and (about := _LINE_OF_CARD.match(words(line[0]))):
                self._cards.setdefault(int(about[1]), True)
            if words(line[0]) != words(erased) and (self.selects(words(line)) if fate is None else fate):
                return [erased]
        return line

    def _group(self, heading: Block, *records: Block) -> list[Block]:
        kept = [block for record in records for block in self._line([record])]
        fates = {self._fates.fate_of_record(seq) for seq, _ in read_audit_marks(records)}
        # The heading is as much the other calls' as the erased one's.
        is_last = all(ERASED in words(record) for record in kept if read_audit_marks([record]))
        is_taken = is_last or (False not in fates and self.selects(words(heading)))
        return [draw_erased(None) if is_taken and words(heading).strip() != ERASED else heading, *kept]


def as_posted(message: Message) -> Message:
    """Slack may have moved the bot's table to an attachment. On a shared card it was above the summary."""
    if not (moved := tables_in({"attachments": message.get("attachments")})):
        return message
    blocks = message.get("blocks") or []
    at = max((n for n, block in enumerate(blocks) if n and block["type"] == "rich_text"), default=len(blocks))
    return {**message, "blocks": [*blocks[:at], *moved, *blocks[at:]], "attachments": []}


def replacing(message: Message, drawn: Drawn) -> dict[str, Any]:
    """Arguments for chat.update, which keeps a message's attachments unless it is given none."""
    emptied: dict[str, Any] = {"attachments": []} if message.get("attachments") else {}
    return {"text": drawn.text, "blocks": drawn.blocks, "parse": "none", **emptied}


def name_of(message: Message) -> str:
    """A file's comment comes before its name, as an agent chooses its own files' names."""
    return message.get("text") or next((str(file.get("name")) for file in message.get("files") or ()), "")


def _card_named(name: str) -> int | None:
    found = _OF_CARD.match(name)
    return int(found[found.lastindex or 0]) if found else None


def _split(blocks: list[Block], starts: Callable[[Block], bool]) -> list[list[Block]]:
    parts: list[list[Block]] = []
    for block in blocks:
        if starts(block) or not parts:
            parts.append([])
        parts[-1].append(block)
    return parts


def _marked(*prefixes: str) -> Callable[[Block], bool]:
    return lambda block: str(block.get("block_id")).startswith(prefixes)


def _erased(part: list[Block]) -> list[Block]:
    return part if words(part).strip() == ERASED else [draw_erased(part[0]["block_id"])]


def _numbers(text: str) -> range:
    named = [int(number) for number in re.findall(r"\d+", text)]
    return range(min(named), max(named) + 1)


def words(part: object) -> str:
    """All the text of a message or a block. Spans in different styles are joined, as a reader sees them."""
    return html.unescape(_GENERATED.sub(" ", "".join(_words(part))))


def _words(part: object) -> Iterator[str]:
    if isinstance(part, list):
        for inner in part:
            yield from _words(inner)
    elif isinstance(part, Mapping):
        for name in _HOLD_WORDS:
            value = part.get(name)
            yield from [str(value)] if isinstance(value, str | int | float) else _words(value)
            yield "\n" * (name in part and part.get("type") != "text")
