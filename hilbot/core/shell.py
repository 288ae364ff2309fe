"""What a shell line would run, for a rule's `command`. tree-sitter is loaded by the first line."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise, takewhile
from typing import Any

# Whether a command may run what it reads from its input, where no rule can see it.

SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ash", "ksh", "csh", "tcsh", "fish", "source", "."})

_TAKE_NO_VALUE = ("--login", "--norc", "--noprofile", "--posix", "--verbose")
_STREAM = re.compile(r"-$|(?:.*/)?(?:dev|proc)/")
# Given no command, these start a shell. Each has its options that take a value, and its own operands.
_START_A_SHELL = {
    "ssh": ("BbcDEeFIiJLlmOoPpQRSWw", 1),
    "sudo": ("aCcDghpRrTtUu", 0),
    "doas": ("aCu", 0),
    "chroot": ("", 1),
    "parallel": ("adIjLnNPS", 0),
}
_NEED_DASH_C = ("su", "runuser", "script")


def runs_its_input(name: str, words: Sequence[str]) -> bool:
    """For the program `name`, with the words after it. A shell does, unless it clearly has other work."""
    if name in SHELLS:
        return not _has_a_script(words)
    if name in _START_A_SHELL:
        with_values, own_operands = _START_A_SHELL[name]
        return _count_operands(words, with_values) == own_operands
    if name in _NEED_DASH_C:
        is_given = r"-[a-z]*c|--command(=.*)?" + "|-u" * (name == "runuser")
        return not any(re.fullmatch(is_given, word) for word in words)
    return False


def _has_a_script(words: Sequence[str]) -> bool:
    """A file's name, or the text after `-c`."""
    rest = iter(words)
    for word in rest:
        if re.fullmatch(r"[-+][A-Za-rt-z]+", word):  # Not -s, which reads the input whatever follows.
            for _ in range(word.lower().count("o")):
                next(rest, None)
        elif word != "--" and word not in _TAKE_NO_VALUE:
            return not (word.startswith(("-", "+")) or _STREAM.match(word))
    return False


def _count_operands(words: Sequence[str], with_values: str) -> int:
    count, rest = 0, iter(words)
    for word in rest:
        if not word.startswith("-"):
            count += not re.match(r"\w+=\S*$", word)
        elif word.startswith("--"):
            if word != "--" and "=" not in word:  # It may take a value.
                next(rest, None)
        elif next((at for at, letter in enumerate(word, 1) if letter in with_values), 0) == len(word):
            next(rest, None)
    return count


# What a shell line would run, for a rule's `command`. tree-sitter is loaded by the first line.
#
# The two readings lean opposite ways. `plain` gives up on all but the simplest syntax, as it lets a line run
# unasked. `runs` looks everywhere, as it only ever denies or asks.

Words = tuple[str, ...]

SHELL_ARGUMENTS = ("command", "cmd")  # For rules and grants alike, or a grant could get past a `deny`.

# Programs and keywords that run the words after them.
WRAPPERS = SHELLS | frozenset(
    "busybox eval exec command builtin trap coproc time env "  # noqa: SIM905
    "sudo doas su runuser chroot nice ionice nohup setsid stdbuf timeout flock watch xargs parallel "
    "strace script ssh".split()
)
_WORDS_AS_OPTIONS = {"find", "go", "java", "terraform", "tofu"}  # Their `-delete` is one option, not six.
_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")

_LONGEST = 100_000
_MOST_WRAPPED = 64  # Words after a wrapper, each of which may be the program.
_DEEPEST = 4  # Of `sh -c` within `sh -c`.
_UNKNOWN = "\0"  # Stands for a word that the shell works out as it runs.

# tree-sitter takes escapes, globs, braces and `~` for parts of a word, so the characters are listed too.
_WORD = r"""(?:[\w@%+=:,./^-]|(?<=\w)~|'[^']*'|"[^"$`\\!]*")++"""
_COMMAND = rf"{_WORD}(?:[ \t]++{_WORD})*+"
_PLAIN_LINE = re.compile(
    rf"[ \t\n]*+{_COMMAND}(?:[ \t]*+(?:&&|\|\||[|;\n])[ \t\n]*+{_COMMAND})*+[ \t]*;?[ \t\n]*"
)
_PLAIN_NODES = frozenset(
    {"program", "list", "pipeline", "command", "command_name", "word", "number", "concatenation"}
    | {"string", "string_content", "raw_string", '"', "&&", "||", "|", ";"}
)
_SUBSTITUTION = re.compile(r"\$[({\[]|`")  # Even in single quotes: `printf -v` and `test -v` evaluate it.
_EXPANDS = re.compile(r"[$`*?]|\{.*(?:,|\.\.).*\}|\[.+\]", re.DOTALL)
_COMMAND_NODES = ("command", "declaration_command", "unset_command")


class ShellLine:
    def __init__(self, command: object, *, whole: bool = True) -> None:
        """`whole` is false if some of the command is masked."""
        self._is_text = isinstance(command, str)
        self._whole = whole and self._is_text
        is_argv = isinstance(command, list) and all(isinstance(word, str) for word in command)
        self._text = shlex.join(command) if isinstance(command, list) and is_argv else str(command)

    @cached_property
    def plain(self) -> list[Words] | None:
        """Each command's words, or None unless the line is commands of literal words and nothing more."""
        text = self._text
        if not (self._whole and len(text) <= _LONGEST and _PLAIN_LINE.fullmatch(text)):
            return None
        if _SUBSTITUTION.search(text) or not re.sub(r"[\t\n]", "", text).isprintable():
            return None
        nodes = list(_nodes(text))
        if nodes[0].has_error or any(node.type not in _PLAIN_NODES for node in nodes):
            return None
        commands = [tuple(shlex.split(node.text.decode())) for node in nodes if node.type == "command"]
        # The parser and the pattern must have split the line in the same places.
        agreed = commands == [tuple(shlex.split(command)) for command in re.findall(_COMMAND, text)]
        return (
            commands
            if agreed and not any(is_wrapper(words) or "=" in words[0] for words in commands)
            else None
        )

    @cached_property
    def _everything(self) -> list[Words]:
        return [*_commands_in(self._text, _DEEPEST), *([] if self._whole else [(_UNKNOWN,)])]

    @cached_property
    def terms(self) -> frozenset[str] | None:
        """The `term_of` each prefix that could match. None if a word is unknown, and so any could."""
        if any(_UNKNOWN in words for words in self._everything):
            return None
        return frozenset(
            f"{program(words[0])} {word}" for words in self._everything for word in ("", *words[1:])
        )

    def is_only(self, prefixes: Sequence[Words]) -> bool:
        """Whether the line is plain, and each of its commands starts with one of `prefixes`."""
        return self.plain is not None and all(
            any(words[: len(prefix)] == prefix for prefix in prefixes) for words in self.plain
        )

    def runs(self, prefixes: Sequence[Words]) -> bool | None:
        """Whether any command, at any depth, is one of `prefixes`. None if that cannot be told."""
        found = {_spells(words, prefix) for words in self._everything for prefix in prefixes}
        return True if True in found else None if None in found else False


def program(word: str) -> str:
    return word.rpartition("/")[2].lower()  # macOS finds `RM`.


def term_of(prefix: Words) -> str:
    """What a prefix is indexed by: its program, and its first word unless that is an option."""
    return f"{program(prefix[0])} {next(iter(_subcommands(prefix)), '')}"


def is_wrapper(words: Words) -> bool:
    name = program(words[0])
    return name in WRAPPERS or (name == "find" and any(word in _FIND_RUNS for word in words))


@cache
def language() -> Any:
    """Raises `ImportError` without the `rules` extra."""
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def _nodes(text: str) -> Iterator[Any]:
    import tree_sitter

    # A parser cannot be shared between threads.
    waiting = [tree_sitter.Parser(language()).parse(text.encode(errors="replace")).root_node]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def _commands_in(text: str, depth: int) -> Iterator[Words]:
    if depth == 0 or len(text) > _LONGEST:
        yield (_UNKNOWN,)
        return
    for node in _nodes(text.replace("\\\n", "")):
        # The parser does not look for backticks in a here-document.
        if node.is_error or node.is_missing or (node.type == "heredoc_body" and _has_backticks(node)):
            yield (_UNKNOWN,)
        elif node.type in _COMMAND_NODES:
            parts = [part for part in node.children if not part.type.endswith(("_assignment", "_redirect"))]
            # The parser gives the words after a redirection to the redirection.
            for redirect in node.parent.children_by_field_name("redirect"):
                parts += redirect.children_by_field_name("destination")[1:]
            yield from _unwrapped(tuple(map(_word, parts)) or (_UNKNOWN,), depth)


def _has_backticks(body: Any) -> bool:
    start = next(part for part in body.parent.children if part.type == "heredoc_start")
    return b"`" in body.text and not start.text.startswith((b"'", b'"'))


def _word(node: Any) -> str:
    text = node.text.decode()
    if node.type == "process_substitution" or _EXPANDS.search(re.sub(r"""'[^']*'|"[^"$`]*\"""", "", text)):
        return _UNKNOWN
    try:
        return " ".join(shlex.split(text))
    except ValueError:
        return _UNKNOWN


def _unwrapped(words: Words, depth: int) -> Iterator[Words]:
    yield words
    if not is_wrapper(words):
        return
    is_find = program(words[0]) == "find"
    start = next(at for at, word in enumerate(words) if word in _FIND_RUNS) + 1 if is_find else 1
    # Which words are the wrapper's own options is not known, so each may begin the command.
    for at in range(start, min(len(words), start + _MOST_WRAPPED)):
        yield words[at:]
        if not re.fullmatch(r"[\w@%+=:,./{}\0;-]*", words[at]):
            yield from _commands_in(words[at], depth - 1)
    # After another program, "." is a folder.
    starts = (at for at in range(min(len(words), start + _MOST_WRAPPED)) if at == 0 or words[at] != ".")
    reads_input = any(runs_its_input(program(words[at]), words[at + 1 :]) for at in starts)
    if reads_input or len(words) > start + _MOST_WRAPPED:
        yield (_UNKNOWN,)


def _spells(words: Words, prefix: Words) -> bool | None:
    """Options may stand anywhere, so `git -C x push` is `git push`, and `rm -f -r x` is `rm -rf`."""
    if words[0] == _UNKNOWN:
        return None
    if program(words[0]) != program(prefix[0]):
        return False
    wanted = _subcommands(prefix)
    rest = prefix[len(wanted) :]  # With the word before, which may be the option that a value belongs to.
    may_be_a_value = False
    for word in words[1:]:
        if not wanted:
            break
        if word == wanted[0]:
            del wanted[0]
        elif word == _UNKNOWN:
            return None
        elif not (word.startswith("-") or may_be_a_value):
            return False
        may_be_a_value = word.startswith("-")
    if wanted:
        return False
    has_all = all(_has(words, word, before) for before, word in pairwise(rest))
    return has_all or (None if _UNKNOWN in words else False)


def _subcommands(prefix: Words) -> list[str]:
    return list(takewhile(lambda word: not word.startswith("-"), prefix[1:]))


def _has(words: Words, wanted: str, before: str) -> bool:
    """Whether an option, or a word that follows one in a prefix, stands anywhere in a command."""
    if not wanted.startswith("-"):
        joined = before[-1:] + wanted  # As in `-XDELETE` and `-sXDELETE`.
        return any(
            word == wanted or word.endswith(f"={wanted}") or (word[:1] == "-" and word.endswith(joined))
            for word in words[1:]
        )
    name = _option_name(wanted)
    if any(word.startswith("-") and _option_name(word) == name for word in words):
        return True
    if program(words[0]) in _WORDS_AS_OPTIONS or not re.fullmatch(r"-\w+", wanted):
        return False
    letters = Counter(letter for word in words if re.match(r"-[^-]", word) for letter in word[1:])
    return Counter(name) <= letters


def _option_name(word: str) -> str:
    return word.lstrip("-").partition("=")[0] or word
