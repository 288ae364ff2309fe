"""Agents' Markdown as rich text."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from markdown_it import MarkdownIt, rules_block
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from ...core.masking import mask_text
from .blocks import (
    MOST_COLUMNS,
    MOST_ROWS,
    READ_PAST_A_CUT,
    Block,
    Fitted,
    box,
    fit,
    leaf,
    listing,
    one_line,
    paragraph,
    safe,
    table,
)

# Which of Markdown's inline marks are styling. Any other stays in the text, as it may carry meaning.
#
# CommonMark takes the stars out of `2*3*4` and of `logs/*.tmp and cache/*.bak`, and leaves them in
# `**「重要」**です`. So these rules replace its own, and list the places where a mark is known to be styling.

_CJK = (
    "\u0e00-\u0e7f\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\uff00-\uff09\uff0c\uff1a\uff1b\uff1f\uff66-\uff9f"
)
_SYMBOLS = "\u2190-\u2bff\ufe0f\U0001f000-\U0001faff"  # Arrows, ticks and emoji.
_RUN = re.compile(r"\*+|_+|~+")
_BEFORE_OPENING = re.compile(rf"(?:\A|[\s“‘«—–¿¡{_CJK}{_SYMBOLS}]|(?:\A|\s)[(\[])[*_~]*\Z")
_AFTER_OPENING = re.compile(rf"[*_~]*(?:[^\W_]|[`\[(\"'“‘«¿¡$€£¥#@{_CJK}{_SYMBOLS}]|[+-][\d$€£])")
_BEFORE_CLOSING = re.compile(rf"(?:[^\W_]|[`\])\"'”’».,:;!?%€…{_CJK}{_SYMBOLS}])[*_~]*\Z")
_AFTER_CLOSING = re.compile(rf"[*_~]*(?:\Z|[\s”’»—–…{_CJK}{_SYMBOLS}]|[.,:;!?)\]]+[\"']?(?:\Z|\s)|'s\b)")
_AROUND = 8  # Characters that are looked at.

_WORD = r"(?:[^\W_]|[-'’,!?:;%$€£()“”\"])+"
_PROSE = re.compile(rf"{_WORD}|[A-Z][a-z]+\.|{_WORD}\.?\s(?:.*\s)?{_WORD}\.?", re.DOTALL)
_LEADS_TO_A_PATTERN = re.compile(
    r"(?:(?<!\S)--?[a-z-]+|\b(?:ls|rm|cp|mv|cat|grep|globs?|patterns?|match|matches|matching|named):?) \Z",
    re.IGNORECASE,
)
_STRESSED = re.compile(
    r"(?:not|no|never|none|all|any|every|only|both|always|must|cannot|can|will|do|does|did|is|are|was|very|so"
    r"|really|now|before|after|without|this|that|these|your?|please|\w+n['’]t|permanently|immediately)\b(?!-)",
    re.IGNORECASE,
)
_BESIDE_CJK = re.compile(f"[{_CJK}]")


def read_marks(state: StateInline, silent: bool) -> bool:
    """An inline rule for a run of `*`, `_` or `~`. The parser pairs those that may open and close."""
    if silent or not (run := _RUN.match(state.src, state.pos, state.posMax)):
        return False
    before = state.src[max(0, run.start() - _AROUND) : run.start()]
    after = state.src[run.end() : min(run.end() + _AROUND, state.posMax)]
    opens = bool(_BEFORE_OPENING.search(before) and _AFTER_OPENING.match(after))
    closes = bool(_BEFORE_CLOSING.search(before) and _AFTER_CLOSING.match(after))
    marks, state.pos = run[0], run.end()
    if len(marks) > 3 or not (opens or closes) or (marks[0] == "~" and len(marks) != 2):
        state.pending += marks
        return True
    is_strike = marks == "~~"
    for mark in [marks] if is_strike else marks:
        state.push("text", "", 0).content = mark
        length = 0 if is_strike else len(marks)
        state.delimiters.append(Delimiter(ord(mark[0]), length, len(state.tokens) - 1, -1, opens, closes))
    return True


def read_backslash(state: StateInline, silent: bool) -> bool:
    """An inline rule. A backslash stops the next mark from styling, and is itself kept."""
    if state.src[state.pos] != "\\":
        return False
    pair = state.src[state.pos : min(state.pos + 2, state.posMax)]
    taken = pair if pair[1:] in ("*", "_", "~", "[", "`", "\\") else "\\"
    state.pending += "" if silent else taken
    state.pos += len(taken)
    return True


def is_styling(mark: str, inside: str, before: str, after: str) -> bool:
    """Whether a pair of marks is emphasis, and not part of `__init__`, `-name *test*` or `2 *3* 4`."""
    if before.endswith(mark[0]) or after.startswith(mark[0]):
        return False
    if mark == "__":
        return " " in inside and "_" not in inside
    if mark in ("**", "~~"):
        return mark[0] not in inside
    is_prose = _PROSE.fullmatch(inside) or (_BESIDE_CJK.search(inside) and not re.search(r"[/\\.]", inside))
    has_letter = any(character.isalpha() for character in inside)
    return bool(is_prose and has_letter and mark not in inside) and not _LEADS_TO_A_PATTERN.search(
        before[-40:]
    )


def may_carry_meaning(mark: str, inside: str, before: str, after: str) -> bool:
    """`*backup*`, `_id to id_` and `长*宽*高` cannot be told from emphasis, so they get style and marks."""
    if mark not in ("*", "_"):
        return False
    if before[-1:].isalnum() and after[:1].isalnum():
        return True
    is_phrase = " " in inside and (mark == "*" or inside[0].isupper())
    return not is_phrase and not _STRESSED.match(inside)


# A Markdown parser that takes as markup only what is known to be markup.

_BlockRule = Callable[[StateBlock, int, int, bool], bool]

_ITEM = r"(?:[-*]|[1-9]\d{0,8}[.)])"
_AMOUNT = r"[-+~(]?(?:[A-Z]{0,3}[$¢-¥\u20a0-\u20c0]|(?:[A-Z]{3} ?)?[.,]?[\d¼-¾⅐-⅞]|[a-z] ?[+*/=^] )"
# Not a sum's `- 5 EUR fee`, a schedule's `* * * * *` or a diff's `+ line`.
_LIST = re.compile(rf"(?![-*] +{_AMOUNT}){_ITEM} +(?![-*+] |[\d\s.,*/+=()-]+$)\S")
_QUOTE = re.compile(rf">(?: (?!=|{_AMOUNT})|$)")  # Not `>= 5`, `> 100 EUR` or `>>> f()`.
_HEADING = re.compile(r"(?!# +(?:[a-z]\S* |[./]))#{1,6} +(?!of )\S(?!.*[#;]$)")  # Not `# rm -rf build`.
_RULE = re.compile(r"(?:-{3,}|\*{3}|_{3})\s*$")
_OWN_BLOCK = re.compile(rf"{_ITEM} |> |\|")
_FENCE = re.compile(r"```|~~~")
_CODE_LINE = re.compile(
    r"#!/|#include |(?:async )?def \w+\(|class \w+[(:]|import [\w.]+(?: as \w+)?$|from [\w.]+ import "
    r"|[A-Za-z_][\w.]* [-+*]?= \S|@@ |\$ \w|.*(?:[{}]|\);| \\)$"
)
_YAML_KEY = re.compile(r"[a-z_][a-z\d_.-]*:$", re.ASCII)
_ADDRESS = re.compile(r"(?:https?://|mailto:)\S", re.IGNORECASE)
_LOOKAHEAD = 12  # Lines. Each block's start looks this far for a sign of code.


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _only_if(start: re.Pattern[str], rule: _BlockRule) -> _BlockRule:
    return lambda state, first, end, silent: (
        bool(start.match(_line(state, first))) and rule(state, first, end, silent)
    )


def _unfenced_code(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A block rule for code that has no fence, so that it keeps its indentation and every mark."""
    if not _is_code(
        state, range(first, _end_of_code(state, first, min(end, first + _LOOKAHEAD), gaps=False))
    ):
        return False
    state.line = _end_of_code(state, first, end, gaps=True)
    token = state.push("code_block", "code", 0)
    token.content = state.getLines(first, state.line, state.blkIndent, False)
    return True


def _end_of_code(state: StateBlock, first: int, end: int, *, gaps: bool) -> int:
    """With `gaps`, it runs on past empty lines for as long as code follows them."""
    last = first
    for number in range(first, end):
        if state.isEmpty(number):
            continue
        line, indent = _line(state, number), state.sCount[number] - state.blkIndent
        if indent < 0 or _FENCE.match(line):
            break
        if number > last and not (gaps and (indent > 0 or _CODE_LINE.match(line))):
            break
        last = number + 1
    return last


def _is_code(state: StateBlock, numbers: range) -> bool:
    lines = [(_line(state, number), state.sCount[number] - state.blkIndent) for number in numbers]
    if not lines:
        return False
    if {"+", "-"} <= {line[0] for line, indent in lines if not indent}:
        return True
    if lines[0][1] >= 4:
        return True
    for position, (line, indent) in enumerate(lines):
        if _OWN_BLOCK.match(line):
            # Drawn as a list, YAML would have its next key folded into the last item.
            return position > 0 and line.startswith("- ") and bool(_YAML_KEY.match(lines[position - 1][0]))
        if len(lines) > 1 and (indent > 1 or _CODE_LINE.match(line)):
            return True
    return False


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_ADDRESS.match(url))  # `handlers[0](event)` is no link.

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _make_parser() -> MarkdownIt:
    # HTML and link definitions are ways to write what the reader would not see. The others change text.
    parser = _Parser("commonmark", {"html": False}).enable(["strikethrough", "table"])
    parser.disable(["reference", "lheading", "code", "entity", "newline"])
    blocks, inline = parser.block.ruler, parser.inline.ruler
    blocks.before("table", "unfenced_code", _unfenced_code)
    for name, start, rule, also_ends in (
        ("blockquote", _QUOTE, rules_block.blockquote, ["list"]),
        ("hr", _RULE, rules_block.hr, ["list"]),
        ("list", _LIST, rules_block.list_block, []),
        ("heading", _HEADING, rules_block.heading, []),
    ):
        blocks.at(name, _only_if(start, rule), {"alt": ["paragraph", "blockquote", *also_ends]})
    inline.at("escape", read_backslash)
    inline.at("emphasis", read_marks)
    inline.at("strikethrough", read_marks)
    return parser


PARSER = _make_parser()


# Agents' Markdown as rich text. It holds text leaves only, so nothing in it can mention or link.

_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_DEEPEST = PARSER.options["maxNesting"] - 2
_DEEPEST_INDENT = 8
_MOST_CELLS = 5000
_CELL_BORDER = re.compile(r"(?<!\\)\|")


def draw_markdown(text: str, budget: int, *, quoted: bool = False, tables: bool = False) -> Fitted:
    """As much of `text` as fits in `budget`, masked.

    `quoted` sets all of it off with a bar. With `tables`, the elements must go through `as_blocks`.
    """
    drawn = fit(text, budget, partial(_draw, quoted=quoted, tables=tables))
    differs = drawn.cut or " ".join(map(_words, drawn.elements)).split() != safe(text).split()
    return Fitted(drawn.elements, drawn.cut, differs)


def plain_words(text: str, limit: int) -> str:
    """The words of Markdown without its marks, masked, on one line of at most `limit`."""
    start = safe(text[: limit + READ_PAST_A_CUT])[: 2 * limit + 100]
    more = "…" if len(text) > 2 * limit + 100 else ""
    return one_line(" ".join(map(_words, _draw(start, quoted=False, tables=False))) + more, limit)


def _words(element: Block) -> str:
    if element["type"] == "table":
        return "(table)"
    if element["type"] != "rich_text_list":
        return "".join(each["text"] for each in element["elements"])
    return " ".join(
        f"{number}. {_words(item)}" if element["style"] == "ordered" else f"• {_words(item)}"
        for number, item in enumerate(element["elements"], element.get("offset", 0) + 1)
    )


def _draw(text: str, *, quoted: bool, tables: bool) -> list[Block]:
    lines = text.split("\n")
    # The parser pads every row of a table to the header's width, which can take seconds.
    is_parsed = len(lines) * max(line.count("|") for line in lines) <= _MOST_CELLS
    tokens = PARSER.parse(text) if is_parsed else []
    # The parser silently drops what is nested too deeply.
    if _depth(tokens) < _DEEPEST:
        page = _Page(lines, tables)
        page.add_all(SyntaxTreeNode(tokens).children, quoted, 0)
        if page.elements:
            return page.elements
    return paragraph(text if text.strip() else "", kind="quote" if quoted else "section")


def _depth(tokens: list[Token]) -> int:
    deepest = level = 0
    for token in tokens:
        level += token.nesting
        deepest = max(deepest, level + _depth(token.children or []))
    return deepest


class _Page:
    """Rich text is flat, so Markdown's nesting becomes indents and borders."""

    def __init__(self, source_lines: list[str], tables: bool) -> None:
        self._may_add_table = tables
        self.elements: list[Block] = []
        self._source_lines = source_lines

    def add_all(self, nodes: list[SyntaxTreeNode], quoted: bool, indent: int) -> None:
        for node in nodes:
            match node.type:
                case "paragraph":
                    self._add_paragraph(list(_leaves(node, ())), quoted)
                case "heading":
                    self._add_paragraph(list(_leaves(node, ("bold",))), quoted)
                case "hr":
                    self._add_paragraph([leaf("———")], quoted)
                case "blockquote":
                    self.add_all(node.children, True, indent)
                case "bullet_list" | "ordered_list":
                    self._add_list(node, quoted, indent)
                case "table":
                    self._add_table(node, quoted)
                case _:
                    if re.fullmatch(r"[\w+#-]{0,20}", language := node.info.strip(), re.ASCII):
                        self._add_box(node.content, quoted, language.lower())
                    else:
                        self._add_box(f"{node.info}\n{node.content}", quoted)

    def _add_paragraph(self, leaves: list[Block], quoted: bool) -> None:
        for element in paragraph(*leaves, kind="quote" if quoted else "section"):
            if self.elements and self.elements[-1]["type"] == element["type"]:
                joined = [*self.elements.pop()["elements"], leaf("\n\n"), *element["elements"]]
                self.elements.append({**element, "elements": _merged(joined)})
            else:
                self.elements.append({**element, "elements": _merged(element["elements"])})

    def _add_box(self, text: str, quoted: bool, language: str | None = None) -> None:
        self.elements += [{**element, **_border(quoted)} for element in box(text.rstrip("\n"), language)]

    def _add_table(self, node: SyntaxTreeNode, quoted: bool) -> None:
        source = self._source_lines[slice(*node.map or (0, 0))]
        rows = [row.children for part in node.children for row in part.children]
        # The parser drops the cells that a row has beyond its heading's.
        widest = max(
            len(_CELL_BORDER.split(line.strip().removeprefix("|").removesuffix("|"))) for line in source
        )
        if not self._may_add_table or len(rows) > MOST_ROWS or not widest <= len(rows[0]) <= MOST_COLUMNS:
            return self._add_box("\n".join(source), quoted)
        alignments = [str(cell.attrs.get("style", "left")).removeprefix("text-align:") for cell in rows[0]]
        cells = [[_merged(list(_leaves(cell, ()))) for cell in row] for row in rows]
        self.elements.append(table(cells, alignments))
        self._may_add_table = False  # A message takes one.

    def _add_list(self, node: SyntaxTreeNode, quoted: bool, indent: int) -> None:
        style = "ordered" if node.type == "ordered_list" else "bullet"
        current: Block | None = None
        is_counted_for_us = {item.info for item in node.children} <= {"", "1"}
        expected = 0
        for position, item in enumerate(node.children):
            offset = position if is_counted_for_us else int(item.info) - 1
            is_next, expected = offset == expected, offset + 1
            if not self.elements or self.elements[-1] is not current or not is_next:
                current = listing([], style) | _border(quoted)
                if indent:
                    current["indent"] = min(indent, _DEEPEST_INDENT)
                if style == "ordered" and offset > 0:
                    current["offset"] = min(offset, 999_999_999)
                self.elements.append(current)
            opening = [child for child in item.children[:1] if child.type == "paragraph"]
            leaves = _merged([each for child in opening for each in _leaves(child, ())])
            self.elements[-1]["elements"] += paragraph(*leaves) or paragraph(" ")
            self.add_all(item.children[len(opening) :], quoted, indent + 1)


def _border(quoted: bool) -> Block:
    return {"border": 1} if quoted else {}


def _leaves(node: SyntaxTreeNode, styles: tuple[str, ...]) -> Iterator[Block]:
    match node.type:
        case "text" | "text_special":
            yield leaf(_without_spelled_secrets(node.content), *styles)
        case "code_inline":
            yield leaf(node.content, *styles, "code")
        case "link" | "image":
            yield from _link(node, styles)
        case _:
            yield from _inside(node, styles)


def _inside(node: SyntaxTreeNode, styles: tuple[str, ...]) -> Iterator[Block]:
    texts = ["", *(each.content if each.type == "text" else "" for each in node.children), ""]
    for position, child in enumerate(node.children):
        if child.type in _STYLES:
            yield from _emphasis(child, styles, texts[position], texts[position + 2])
        else:
            yield from _leaves(child, styles)


def _emphasis(node: SyntaxTreeNode, styles: tuple[str, ...], before: str, after: str) -> Iterator[Block]:
    inside = list(_leaves(node, styles))
    words = "".join("code" if "code" in each.get("style", ()) else each["text"] for each in inside)
    is_styled = is_styling(node.markup, words, before, after)
    is_bare = any(child.type == "text" and child.content for child in node.children)
    keeps_marks = not is_styled or (is_bare and may_carry_meaning(node.markup, words, before, after))
    marks = [leaf(node.markup, *styles)] if keeps_marks else []
    if is_styled:
        inside = [leaf(each["text"], *each.get("style", ()), _STYLES[node.type]) for each in inside]
    yield from [*marks, *inside, *marks]


def _without_spelled_secrets(text: str) -> str:
    """A backslash, an entity or a mark can break up a secret, which a reader could still put together."""
    plain = unescapeAll(text).replace("**", "")
    return text if plain == text or mask_text(plain) == plain else safe(plain)


def _link(node: SyntaxTreeNode, styles: tuple[str, ...]) -> Iterator[Block]:
    label = list(_inside(node, styles))
    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
    if node.markup == "autolink" and address.startswith("mailto:"):  # As in `Ann <ann@b.example>`.
        yield from [leaf("<", *styles), *label, leaf(">", *styles)]
        return
    yield from label
    if address and address.removeprefix("mailto:") != "".join(each["text"] for each in label):
        yield leaf(f" ({safe(address)})", *styles)
    if title := node.attrs.get("title"):
        yield leaf(f" “{safe(str(title))}”", *styles)


def _merged(leaves: list[Block]) -> list[Block]:
    merged: list[Block] = []
    for each in filter(lambda each: each["text"], leaves):
        if merged and merged[-1].get("style") == each.get("style"):
            merged[-1] = {**each, "text": merged[-1]["text"] + each["text"]}
        else:
            merged.append(each)
    return merged
