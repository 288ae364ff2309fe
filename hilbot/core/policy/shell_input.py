"""Whether a command may run what it reads from its input, where no rule can see it."""

import re
from collections.abc import Sequence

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
