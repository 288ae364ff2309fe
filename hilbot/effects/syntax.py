"""The strict reading of a shell line: the small part of the language that bash and zsh read alike.

It gives up on all else, as it lets a line run unasked. tree-sitter is no help here: it takes escapes and
braces for letters, and gives a redirection to the wrong command.
"""

import re
from typing import NamedTuple

from . import Unknown, quoted

LONGEST_LINE = 100_000
_DEEPEST = 8

_KEYWORDS = frozenset(
    "if then else elif fi for foreach select while until repeat do done case esac in function coproc "  # noqa: SIM905
    "end noglob nocorrect -".split()
)
_SPACE = re.compile(r"(?:[ \t]|\\\n)*+(?:#[^\n]*+)?")
_OPERATOR = re.compile(r"&&|\|\||[|;\n]")
_WORD_END = re.compile(r"[ \t\n;&|<>)]|\Z")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+\+?=")
_DUPLICATION = re.compile(r"[12]?>&[12](?=[ \t\n;&|)]|\Z)")
_REDIRECTION = re.compile(r"([12&]?>>?|<<<|<(?![<>]|[\d-]*+>))[ \t]*+")  # To zsh, `<1-9>` is a glob.
_DOCUMENT = re.compile(r"""<<[ \t]*+(['"]?)(\w++)\1(?=[ \t\n])""")
_MESSAGE = re.compile(r"""\$\(cat <<[ ]?(['"]?)(\w++)\1\n""")
_MESSAGE_END = re.compile(r"[ \t\n]*+\)")
_PIECE = re.compile(
    r"""(?P<bare>@\{\w++\}|\{\}|(?<=[\w^])~|[\w%+=:,./^-]++|@)
      | '(?P<single>[^']*+)' | \\(?P<escaped>[^\n]) | (?P<glob>[*?]|\[(?:[A-Za-z0-9]++|0-9)\])""",
    re.VERBOSE,
)
_IN_QUOTES = re.compile(r"""\\([$`"\\])|([^$`"\\]++|\\(?!\n)|\$(?=["\s|/)]|\\[^\n]))""")


class Word(str):
    """A word without its quotes."""

    glob: str | None = None  # As `fnmatch` takes it, if the shell would expand the word.
    from_home = False  # It starts with a `~` that the shell expands.
    is_computed = False  # It holds `$?` or a command's output.


class Command(NamedTuple):
    variables: list[Word]
    words: list[Word]
    reads: list[Word]
    writes: list[Word]
    inner: list["Script"]  # What runs in a shell of its own: `( … )` and `"$( … )"`.


Script = list[tuple[str, list[Command]]]  # Pipelines, each with the operator before it.


def parse(line: str) -> Script:
    """Raises `Unknown`."""
    if len(line) > LONGEST_LINE:
        raise Unknown("the command is too long to read")
    if not line.replace("\n", "").replace("\t", "").isprintable():
        raise Unknown("the command has an invisible character")
    reader = _Reader(line)
    script = reader.script(0)
    if reader.at < len(line) or reader.documents:
        raise reader.stuck()
    return script


class _Reader:
    def __init__(self, line: str) -> None:
        self.line, self.at = line, 0
        self.documents: list[re.Match[str]] = []  # Here-documents that start after the next newline.

    def stuck(self) -> Unknown:
        rest = self.line[self.at : self.at + 12].split()
        return Unknown(f"the shell syntax at {quoted(rest[0])} is not known" if rest else "it is unfinished")

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.line, self.at):
            self.at = match.end()
        return match

    def skip(self, text: str) -> bool:
        found = self.line.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def script(self, depth: int) -> Script:
        if depth > _DEEPEST or self.documents:
            raise self.stuck()
        script: Script = []
        operator = ";"
        while True:
            self.skip_empty_lines()
            if script and operator == ";" and self.line[self.at : self.at + 1] in ("", ")"):
                return script
            if operator != "|":
                script.append((operator, []))
            script[-1][1].append(self.command(depth))
            if self.line.startswith("\n", self.at):
                operator = ";"
            elif match := self.take(_OPERATOR):
                operator = match[0]
            else:
                return script

    def skip_empty_lines(self) -> None:
        while self.take(_SPACE) and self.skip("\n"):
            for start in self.documents:
                self.document(start)
            self.documents.clear()

    def command(self, depth: int) -> Command:
        command = Command([], [], [], [], [])
        if is_group := not self.line.startswith("((", self.at) and self.skip("("):
            command.inner.append(self.enclosed(depth))
        while self.take(_SPACE):
            if self.take(_DUPLICATION):
                continue
            if start := self.take(_DOCUMENT):
                self.documents.append(start)
            elif redirection := self.take(_REDIRECTION):
                target = self.word(command, depth)
                if target.is_computed or target.glob:
                    raise Unknown("the shell works out where it redirects")
                if redirection[1] != "<<<":
                    (command.reads if redirection[1] == "<" else command.writes).append(target)
            elif is_group or _WORD_END.match(self.line, self.at):
                break
            elif not command.words and _ASSIGNMENT.match(self.line, self.at):
                command.variables.append(self.word(command, depth))
            else:
                command.words.append(self.word(command, depth))
        if not (command.words or is_group):
            raise Unknown("it sets a shell variable") if command.variables else self.stuck()
        if command.words and command.words[0] in _KEYWORDS:
            raise Unknown(f"the shell syntax at {quoted(command.words[0])} is not known")
        return command

    def enclosed(self, depth: int) -> Script:
        if self.line.startswith("\\", self.at):  # It could join two brackets into arithmetic.
            raise self.stuck()
        script = self.script(depth + 1)
        if self.documents or not self.skip(")"):
            raise self.stuck()
        return script

    def word(self, command: Command, depth: int) -> Word:
        start, inner = self.at, len(command.inner)
        from_home = self.skip("~")
        if from_home and not (self.line.startswith("/", self.at) or _WORD_END.match(self.line, self.at)):
            raise self.stuck()
        pieces = [("~", False)] if from_home else []  # Each with whether it is a glob.
        has_status = False
        while not _WORD_END.match(self.line, self.at):
            if self.skip('"'):
                while not self.skip('"'):
                    has_status |= self.line.startswith("$?", self.at)
                    pieces.append((self.in_quotes(command, depth), False))
            elif self.skip("$?"):
                has_status = True
                pieces.append(("$?", False))
            elif piece := self.take(_PIECE):
                pieces.append((piece[piece.lastgroup or 0], piece.lastgroup == "glob"))
            else:
                raise self.stuck()
        written = self.line[start : self.at]
        is_descriptor = written.isdigit() and self.line.startswith(("<", ">"), self.at)
        if not written or is_descriptor or re.match(r"""(?:''|"")*+=(?!=*+$)""", written):  # zsh's `=ls`.
            self.at = start
            raise self.stuck()
        word = Word("".join(text for text, _ in pieces))
        word.from_home, word.is_computed = from_home, has_status or len(command.inner) > inner
        if any(is_glob for _, is_glob in pieces):
            word.glob = "".join(t if is_glob else re.sub(r"[*?[]", r"[\g<0>]", t) for t, is_glob in pieces)
        return word

    def in_quotes(self, command: Command, depth: int) -> str:
        if text := self.take(_IN_QUOTES):
            return text[1] or text[2]
        if self.skip("$?"):
            return "$?"
        if not self.documents and (start := self.take(_MESSAGE)):
            return self.message(start)
        if self.line.startswith("$((", self.at) or not self.skip("$("):
            raise self.stuck()
        begun = self.at
        command.inner.append(self.enclosed(depth))
        if re.search(r"<<|#", self.line[begun : self.at]):  # Shells differ on where those end.
            raise Unknown("it has a here-document or a comment inside `$(…)`")
        return "$(…)"

    def message(self, start: re.Match[str]) -> str:
        """The text of `$(cat <<'EOF' … )`, which is how agents give a commit its message."""
        text = self.document(start)
        # The bash of macOS ends the substitution at a stray bracket, and reads on.
        after_stray = re.sub(r"""(?<!\\)\((?:[^()'"`\\\s]| (?!#))*+\)""", "", text).partition(")")[2]
        if re.search(r'["`$]', after_stray) or not self.take(_MESSAGE_END):
            raise Unknown("shells differ on where its here-document ends")
        return text.rstrip("\n")

    def document(self, start: re.Match[str]) -> str:
        quote, name = start.groups()
        end = self.line.find(f"\n{name}", self.at - 1) + 1
        text, self.at = self.line[self.at : end], end + len(name)
        if not end or not (self.skip("\n") or self.at == len(self.line)):
            raise Unknown("shells differ on where its here-document ends")
        if not quote and re.search(r"[$`\\]", text):
            raise Unknown("the shell expands its here-document")
        return text
