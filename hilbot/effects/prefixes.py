"""Commands against the prefixes of rules and grants. Nothing here looks at the disk.

A line has two readings, which lean opposite ways. `plain` gives up on all but the simplest syntax, as it lets
a line run unasked. `runs` looks everywhere, as it only ever denies or asks. It loads tree-sitter.
"""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, takewhile
from typing import Any

from . import Unknown, Words
from .interpreters import (
    FIND_RUNS,
    INTERPRETERS,
    MOST_WRAPPED,
    WRAPPERS,
    is_wrapper,
    program,
    starts_a_shell,
    starts_an_interpreter,
    unversioned,
)
from .programs import WORDS_AS_OPTIONS
from .syntax import LONGEST_LINE, parse
from .usage import Usage, spellings, usual_name

SHELL_ARGUMENTS = ("command", "cmd")  # For rules and grants alike, or a grant could get past a `deny`.

_DEEPEST = 4  # Of `sh -c` within `sh -c`.
# tree-sitter's time can grow with the square of these.
_MOST_PIPES = 200
_MOST_DOLLARS = 1000
_UNKNOWN = "\0"  # Stands for a word that the shell works out as it runs.

_WORD = r"""(?:[\w@%+=:,./^-]|(?<=\w)~|'[^']*+'|"[^"$`\\!]*+")++"""
_COMMAND = rf"{_WORD}(?:[ \t]++{_WORD})*+"
_PLAIN_LINE = rf"[ \t\n]*+{_COMMAND}(?:[ \t]*+(?:&&|\|\||[|;\n])[ \t\n]*+{_COMMAND})*+[ \t]*+;?[ \t\n]*+"
_SUBSTITUTION = r"\$[({\[]|`"  # Even in single quotes: `printf -v` and `test -v` evaluate it.
_COMMAND_NODES = ("command", "declaration_command", "unset_command")
_LITERAL_NODES = frozenset(
    {"command_name", "word", "number", "concatenation", "string", "string_content", "raw_string"}
    | {"variable_name"}
)

_MOST_OFFERED_WORDS = 6
_LONGEST_OFFER = 55  # So that Slack shows an option whole.
# After one of these subcommands comes any command at all, or one more subcommand.
_RUNS = frozenset(
    {"run", "exec", "x", "dlx", "eval", "shell", "develop", "foreach", "api", "workspace", "workspaces"}
)
_GROUPS = frozenset({"compose", "container", "image", "tool", "submodule", "pip", "mod", "repo", "bisect"})


def fits(words: Words, prefix: Words) -> bool:
    """Whether an allowing `prefix` covers a command. Past it, a known program takes only known options."""
    if words[: len(prefix)] != prefix or is_wrapper(words) or reads_its_input(words):
        return False
    usage = Usage((program(words[0]), *words[1:]))
    doubts = set(usage.doubts)
    if min(usage.surplus, default=len(words)) < len(prefix):  # It names a subcommand that the table lacks.
        doubts -= usage.surplus
    return not is_wrapper(words[usage.start :]) and all(at < len(prefix) for at in doubts)


def reads_its_input(words: Words) -> bool:
    """Whether a command is a shell or an interpreter that runs whatever is later typed into it."""
    usage = Usage(words)
    if usage.names and not usage.doubts and unversioned(words[usage.start]) not in INTERPRETERS:
        return False
    return usage.effect == "other" and (starts_a_shell(words) or starts_an_interpreter(words))


def offers(words: Words) -> list[Words]:
    """The prefixes that a grant may offer for a command, narrowest first. Each says what would run."""
    shortest = _shortest_offer(words)
    lengths = range(min(len(words), _MOST_OFFERED_WORDS), shortest - 1, -1) if shortest else ()
    starts = (words[:length] for length in lengths)
    return [prefix for prefix in starts if _reads_plainly(prefix) and fits(words, prefix)]


def _shortest_offer(words: Words) -> int | None:
    usage = Usage((program(words[0]), *words[1:]))
    if usage.doubts.keys() - usage.surplus:
        return None
    if usage.names and not usage.surplus:
        is_bare = usage.named == usage.start + 1
        if usage.is_open or (usage.effect == "other" and (is_bare or _runs_more(words[usage.named - 1]))):
            return None
        return usage.named + (usage.names == ("find",))
    at = min(usage.surplus, default=usage.start + 1)
    if unversioned(words[usage.start]) in INTERPRETERS:
        if words[at : at + 1] == ("-m",):
            inner = _shortest_offer(words[at + 1 :]) if at + 1 < len(words) <= MOST_WRAPPED else None
            return inner and at + 1 + inner
        if re.fullmatch(r"[\w./][\w./-]*\.\w+", "".join(words[at : at + 1])):  # A script.
            return at + 1 + len(_leading_names(words[at + 1 :]))
    names = _leading_names(words[at:])
    return at + len(names) if names and not any(map(_runs_more, names)) and names[-1] not in _GROUPS else None


def _runs_more(name: str) -> bool:
    return name in _RUNS or name in WRAPPERS or unversioned(name) in INTERPRETERS


def _leading_names(words: Words) -> list[str]:
    return list(takewhile(lambda word: re.fullmatch(r"[a-z][a-z\d:_-]*", word), words))


def _reads_plainly(words: Words) -> bool:
    is_bare = all(re.fullmatch(r"[A-Za-z0-9_@%+=:,./-]+", word) for word in words)
    return is_bare and len(" ".join(words)) <= _LONGEST_OFFER and words[-1] != "--"


class ShellLine:
    def __init__(self, command: object, *, whole: bool = True, powershell: bool = False) -> None:
        """`whole` is false if some of the command is masked. PowerShell is read as far as it is like bash."""
        self._whole = whole and isinstance(command, str) and not powershell
        is_argv = isinstance(command, list) and all(isinstance(word, str) for word in command)
        self._text = shlex.join(command) if isinstance(command, list) and is_argv else str(command)
        if powershell:
            self._text = re.sub(r"`\r?\n|[&{}\r]", _as_bash, self._text).replace("`", "").replace("\\", "/")
        # Not `cached_property`, whose lock in Python 3.11 makes all lines wait for one.
        self._plain = cache(lambda: _plain(self._text) if self._whole else None)
        self._everything = cache(lambda: list(dict.fromkeys(_commands_in(self._text, _DEEPEST))))

    @property
    def plain(self) -> list[Words] | None:
        """Each command's words, or None unless the line is commands of literal words and nothing more."""
        return self._plain()

    @property
    def terms(self) -> frozenset[str] | None:
        """The `term_of` each prefix that could match. None if a word is unknown, and so any could."""
        if not self._whole or any(_UNKNOWN in words for words in self._everything()):
            return None
        return frozenset(
            term_of((words[0], word)) for words in self._everything() for word in ("", *words[1:])
        )

    @property
    def reads_its_input(self) -> bool:
        """Whether any of its commands does."""
        return any(map(reads_its_input, _simple_commands(self._text[:LONGEST_LINE])))

    def is_only(self, prefixes: Sequence[Words]) -> bool:
        """Whether the line is plain, and each of its commands fits one of `prefixes`."""
        plain = self.plain
        return plain is not None and all(any(fits(words, prefix) for prefix in prefixes) for words in plain)

    def runs(self, prefixes: Sequence[Words]) -> bool | None:
        """Whether any command, at any depth and in any spelling, is one of `prefixes`. None if in doubt."""
        found = {_spells(words, prefix) for words in self._everything() for prefix in prefixes}
        return True if True in found else None if None in found or not self._whole else False


def term_of(prefix: Words) -> str:
    """What a prefix is indexed by: its program, and its first word unless that is an option."""
    return " ".join(usual_name((program(prefix[0]), next(iter(_subcommands(prefix)), ""))))


def _as_bash(mark: re.Match[str]) -> str:
    return " " if mark[0].startswith("`") else "\n"


def _plain(text: str) -> list[Words] | None:
    if len(text) > LONGEST_LINE or not re.fullmatch(_PLAIN_LINE, text) or re.search(_SUBSTITUTION, text):
        return None
    try:
        commands = [command for _, pipeline in parse(text) for command in pipeline]
    except Unknown:
        return None
    if any(command.variables or is_wrapper(command.words) for command in commands):
        return None
    return [tuple(map(str, command.words)) for command in commands]


@cache
def language() -> Any:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def _commands_in(text: str, depth: int) -> Iterator[Words]:
    if depth == 0 or len(text) > LONGEST_LINE:
        yield (_UNKNOWN,)
        return
    if "#" in text and "\\\n" in text:  # A backslash does not continue a comment.
        yield from _commands_in(re.sub(r"(?m)(?<!\S)#.*", "", text).replace("\\\n", ""), depth - 1)
    for words in _simple_commands(text):
        yield from _unwrapped(words, depth)


def _simple_commands(text: str) -> Iterator[Words]:
    import tree_sitter

    if text.count("|") > _MOST_PIPES:  # A list has the same commands, and costs less.
        text = re.sub(r"(?<![|>])\|(?!\|)&?", "&&", text)
    if text.count("$") > _MOST_DOLLARS:
        text = text.replace("$", "?")
        yield (_UNKNOWN,)
    # A parser cannot be shared between threads.
    tree = tree_sitter.Parser(language()).parse(text.replace("\\\n", "").encode(errors="replace"))
    # The parser gives the words after a redirection to the redirection, so they are handed down.
    waiting: list[tuple[Any, list[Any]]] = [(tree.root_node, [])]
    while waiting:
        node, strays = waiting.pop()
        children = node.children
        if node.is_error or node.is_missing or (node.type == "heredoc_redirect" and _has_backticks(children)):
            yield (_UNKNOWN,)
        elif node.type in _COMMAND_NODES:
            parts = [part for part in children if not part.type.endswith(("_assignment", "_redirect"))]
            yield tuple(map(_word, parts + strays)) or (_UNKNOWN,)
        heir = len(children) - 1 if node.type in ("list", "pipeline", "negated_command") else None
        if node.type == "redirected_statement":
            heir, strays = 0, [word for child in children[1:] for word in _strays(child)] + strays
        waiting += reversed([(child, strays if at == heir else []) for at, child in enumerate(children)])


def _strays(redirect: Any) -> list[Any]:
    return [*redirect.children_by_field_name("destination")[1:], *redirect.children_by_field_name("argument")]


def _has_backticks(parts: list[Any]) -> bool:
    """The parser does not look for them in a here-document."""
    is_quoted = any(part.type == "heredoc_start" and part.text.startswith((b"'", b'"')) for part in parts)
    return not is_quoted and any(part.type == "heredoc_body" and b"`" in part.text for part in parts)


def _word(node: Any) -> str:
    waiting = [node]
    while waiting:  # Before its text is read, which may hold all the rest of the line.
        part = waiting.pop()
        if part.is_named and part.type not in _LITERAL_NODES:
            return _UNKNOWN
        waiting += part.children
    text = node.text.decode(errors="replace")
    bare = re.sub(r"""'[^']*+'|"[^"$`]*+\"""", "", text)
    in_braces = bare.partition("{")[2].rpartition("}")[0]
    if re.search(r"[$`*?]", bare) or re.search(r",|\.\.", in_braces) or "]" in bare.partition("[")[2][1:]:
        return _UNKNOWN
    try:
        return " ".join(shlex.split(text)) if re.search(r"""['"\\]""", text) else str(text)
    except ValueError:
        return _UNKNOWN


def _unwrapped(words: Words, depth: int) -> Iterator[Words]:
    yield words
    if program(words[0]) == "git" and any(word.lower().startswith("alias.") for word in words):
        yield (words[0], _UNKNOWN)
    words = words if is_wrapper(words) else words[Usage(words).start :]
    yield words
    if not is_wrapper(words):
        return
    is_find = program(words[0]) == "find"
    start = next(at for at, word in enumerate(words) if word in FIND_RUNS) + 1 if is_find else 1
    # Which words are the wrapper's own options is not known, so each may begin the command.
    for at in range(start, min(len(words), start + MOST_WRAPPED)):
        yield words[at:]
        if not re.fullmatch(r"[\w@%+=:,./{}\0;-]*", words[at]):
            yield from _commands_in(words[at], depth - 1)
    if starts_a_shell(words[start - 1 :]) or len(words) > start + MOST_WRAPPED - 1:
        yield (_UNKNOWN,)


def _spells(words: Words, prefix: Words) -> bool | None:
    """Options may stand anywhere, so `git -C x push` is `git push`, and `rm -f -R x` is `rm -rf`."""
    if words[0] == _UNKNOWN:
        return None
    if (name := program(words[0])) != program(prefix[0]):
        return False
    wanted = _subcommands(prefix)
    names = usual_name((name, *wanted[:1]))
    rest = prefix[len(wanted) :]  # With the word before, which may be the option that a value belongs to.
    may_be_a_value = False
    for word in words[1:]:
        if not wanted:
            break
        if usual_name((name, word)) == usual_name((name, wanted[0])):
            del wanted[0]
        elif word == _UNKNOWN:
            return None
        elif not (word.startswith(("-", "+")) or may_be_a_value):
            return False
        may_be_a_value = word.startswith("-")
    if wanted:
        return False
    has_all = all(_has(words, names, word, before) for before, word in pairwise(rest))
    return has_all or (None if _UNKNOWN in words else False)


def _subcommands(prefix: Words) -> list[str]:
    return list(takewhile(lambda word: not word.startswith("-"), prefix[1:]))


def _has(words: Words, names: Words, wanted: str, before: str) -> bool:
    """Whether an option, or a word that follows one in a prefix, stands anywhere in a command."""
    if not wanted.startswith("-"):
        joined = before[-1:] + wanted  # As in `-XDELETE` and `-sXDELETE`.
        return any(
            word == wanted or word.endswith(f"={wanted}") or (word[:1] == "-" and word.endswith(joined))
            for word in words[1:]
        )
    if any(word.startswith("-") and _option_name(word) == _option_name(wanted) for word in words):
        return True
    if names[0] in WORDS_AS_OPTIONS:
        return False
    options = [f"-{letter}" for letter in wanted[1:]] if re.fullmatch(r"-\w+", wanted) else [wanted]
    return all(
        sum(_count(words[1:], spelling) for spelling in spellings(names, option)) >= times
        for option, times in Counter(options).items()
    )


def _count(words: Words, spelling: str) -> int:
    if spelling.startswith("--"):  # Most programs take the start of a long option for the whole.
        return sum(len(word) > 2 and spelling.startswith(word.partition("=")[0]) for word in words)
    if spelling.startswith("-"):
        return sum(word.count(spelling[1:]) for word in words if spelling[1:] and re.match(r"-[^-]", word))
    return sum(word.startswith(spelling) for word in words)


def _option_name(word: str) -> str:
    return word.lstrip("-").partition("=")[0] or word
