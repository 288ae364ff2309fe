"""A Markdown parser that takes as markup only what is known to be markup."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock

from .emphasis import read_backslash, read_marks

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
