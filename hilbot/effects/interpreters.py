"""The programs that run other commands, or what they read from their input, where no rule can see it."""

import re
from collections.abc import Sequence

SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ash", "ksh", "csh", "tcsh", "fish", "source", "."})
# Programs and keywords that run the words after them.
WRAPPERS = SHELLS | frozenset(
    "busybox eval exec command builtin trap coproc time env "  # noqa: SIM905
    "sudo doas su runuser chroot nice ionice nohup setsid stdbuf timeout flock watch xargs parallel "
    "strace script ssh pwsh powershell cmd iex invoke-expression".split()
)
# Given no script, these run their input.
INTERPRETERS = frozenset(
    "python pypy py ipython node nodejs deno tsx ts-node ruby irb perl php lua r rscript julia osascript "  # noqa: SIM905
    "pwsh powershell cmd".split()
)
FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
MOST_WRAPPED = 64  # Words after a wrapper, each of which may be the program.

_CONSOLES = frozenset({"psql", "mysql", "sqlite", "redis-cli", "mongosh", "gdb", "lldb", "pdb"})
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


def program(word: str) -> str:
    return word.rpartition("/")[2].lower().removesuffix(".exe")  # macOS finds `RM`.


def unversioned(word: str) -> str:
    return program(word).rstrip("0123456789.")


def is_wrapper(words: Sequence[str]) -> bool:
    name = program(words[0])
    return name in WRAPPERS or (name == "find" and any(word in FIND_RUNS for word in words))


def starts_a_shell(words: Sequence[str]) -> bool:
    """Whether one that reads its input is among `words`. After another program, "." is a folder."""
    starts = (at for at, word in enumerate(words[:MOST_WRAPPED]) if at == 0 or word != ".")
    return any(_runs_its_input(program(words[at]), words[at + 1 :]) for at in starts)


def starts_an_interpreter(words: Sequence[str]) -> bool:
    """Whether one that reads its input is among `words`."""
    for at, word in enumerate(words[:MOST_WRAPPED]):
        name = unversioned(word)
        if at and name in ("cmd", "py", "r"):  # More likely a folder or a value.
            continue
        if name in _CONSOLES or (name in INTERPRETERS and not _has_work(words[at + 1 :])):
            return True
    return False


def _has_work(words: Sequence[str]) -> bool:
    """A script, a module or code, after no option but those known to leave the input alone."""
    for at, word in enumerate(words):
        if word == "-m":
            return words[at + 1 : at + 2] not in (("code",), ("asyncio",), ("IPython",), ())
        if word in ("-c", "-e", "-p", "--eval", "-V", "--version", "--help", "--test", "--check"):
            return not {"-i", "--interactive"} & set(words)
        if word not in ("-u", "-B", "-I"):
            return not (word.startswith("-") or word == "repl" or _STREAM.match(word))
    return False


def _runs_its_input(name: str, words: Sequence[str]) -> bool:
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
