"""Agents' Markdown as rich text. It holds text leaves only, so nothing in it can mention or link."""

import re
from collections.abc import Iterator
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from .blocks import Block, Fitted, box, fit, leaf, listing, one_line, paragraph, safe

# HTML and link definitions are off, as they are ways to write what the reader would not see.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable("reference")
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_DEEPEST = _PARSER.options["maxNesting"] - 2
_DEEPEST_INDENT = 8
_MOST_CELLS = 5000
_GIST_BUDGET = 6000


def draw_markdown(text: str, budget: int, *, quoted: bool = False) -> Fitted:
    """As much of `text` as fits in `budget`, masked. `quoted` sets all of it off with a bar."""
    return fit(text, budget, partial(_draw, quoted=quoted))


def plain_words(text: str, limit: int) -> str:
    """The words of Markdown without its marks, masked, on one line of at most `limit`."""
    return one_line(" ".join(map(_words, draw_markdown(text, _GIST_BUDGET).elements)), limit)


def _words(element: Block) -> str:
    if element["type"] != "rich_text_list":
        return "".join(each["text"] for each in element["elements"])
    return " ".join(
        f"{number}. {_words(item)}" if element["style"] == "ordered" else f"• {_words(item)}"
        for number, item in enumerate(element["elements"], element.get("offset", 0) + 1)
    )


def _draw(text: str, *, quoted: bool) -> list[Block]:
    lines = text.split("\n")
    # The parser pads every row of a table to the header's width, which can take seconds.
    is_parsed = len(lines) * max(line.count("|") for line in lines) <= _MOST_CELLS
    tokens = _PARSER.parse(text) if is_parsed else []
    # The parser silently drops what is nested too deeply.
    if _depth(tokens) < _DEEPEST:
        page = _Page(lines)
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

    def __init__(self, source_lines: list[str]) -> None:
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
                    start, end = node.map or (0, 0)
                    self._add_box("\n".join(self._source_lines[start:end]), quoted)
                case _:
                    is_language = re.fullmatch(r"[\w+#-]{0,20}", node.info.strip())
                    self._add_box(node.content if is_language else f"{node.info}\n{node.content}", quoted)

    def _add_paragraph(self, leaves: list[Block], quoted: bool) -> None:
        for element in paragraph(*leaves, kind="quote" if quoted else "section"):
            if self.elements and self.elements[-1]["type"] == element["type"]:
                joined = [*self.elements.pop()["elements"], leaf("\n\n"), *element["elements"]]
                self.elements.append({**element, "elements": _merged(joined)})
            else:
                self.elements.append({**element, "elements": _merged(element["elements"])})

    def _add_box(self, text: str, quoted: bool) -> None:
        self.elements += [{**element, **_border(quoted)} for element in box(text.rstrip("\n"))]

    def _add_list(self, node: SyntaxTreeNode, quoted: bool, indent: int) -> None:
        style = "ordered" if node.type == "ordered_list" else "bullet"
        current: Block | None = None
        for offset, item in enumerate(node.children, int(node.attrs.get("start", 1)) - 1):
            if not self.elements or self.elements[-1] is not current:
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
            yield leaf(safe(node.content), *styles)  # An entity can spell a secret or a hidden character.
        case "code_inline":
            yield leaf(node.content, *styles, "code")
        case "softbreak" | "hardbreak":
            yield leaf("\n", *styles)
        case "link" | "image":
            yield from _link(node, styles)
        case _:
            inner = (*styles, _STYLES[node.type]) if node.type in _STYLES else styles
            for child in node.children:
                yield from _leaves(child, inner)


def _link(node: SyntaxTreeNode, styles: tuple[str, ...]) -> Iterator[Block]:
    label = [each for child in node.children for each in _leaves(child, styles)]
    address = str(node.attrs.get("href") or node.attrs.get("src") or "")
    yield from label
    if address and address.removeprefix("mailto:") != "".join(each["text"] for each in label):
        yield leaf(f" ({safe(address)})", *styles)
    if title := node.attrs.get("title"):
        yield leaf(f" “{safe(str(title))}”", *styles)


def _merged(leaves: list[Block]) -> list[Block]:
    merged: list[Block] = []
    for each in leaves:
        if merged and merged[-1].get("style") == each.get("style"):
            merged[-1] = {**each, "text": merged[-1]["text"] + each["text"]}
        else:
            merged.append(each)
    return merged
