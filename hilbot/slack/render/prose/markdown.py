"""Agents' Markdown as rich text. It holds text leaves only, so nothing in it can mention or link."""

import re
from collections.abc import Iterator
from functools import partial

from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from ....core.masking import mask_text
from ..blocks import READ_PAST_A_CUT, Block, Fitted, box, fit, leaf, listing, one_line, paragraph, safe
from ..tables import MOST_COLUMNS, MOST_ROWS, table
from .emphasis import is_styling, may_carry_meaning
from .markdown_parser import PARSER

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
