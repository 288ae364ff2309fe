"""One command's words, read by the table of programs. Nothing here looks at the disk."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import product

from . import Effect, Words, quoted
from .programs import OWN_PROGRAMS, PROGRAMS, SPELLINGS, TEXTS, WHY_NOT, WORDS_AS_OPTIONS, Program

_MOST_LAUNCHERS = 4
_JOINED = "joined"  # The role of a value that is optional.
_PASS_OPTIONS_ON = ("npm", "pnpm", "yarn", "bun", "cargo")  # What follows their `--` is still options.
# Before its task, a package manager takes any other option's value for the task.
_VALUES_BEFORE_A_TASK = {
    "npm": ("-w", "--workspace", "--prefix"),
    "pnpm": ("--filter",),
    "yarn": (),
    "bun": (),
}
_SEARCHES = ("grep", "egrep", "rg", "git grep")
_STOP_AT_AN_OPERAND = ("cut", "sort", "nl", "awk", "sed")  # On macOS, what follows is a file.


@cache
def _table() -> dict[Words, tuple[Words, Program]]:
    """By each way to name a program and its subcommands: the first way, and the entry."""
    table: dict[Words, tuple[Words, Program]] = {}
    for key, program in PROGRAMS.items():
        for names in product(*(word.split(",") for word in key.split())):
            spellings = list(product(*(name.split("|") for name in names)))
            table |= dict.fromkeys(spellings, (spellings[0], program))
    return table


@cache
def _options(options: str) -> dict[str, tuple[str, str | None]]:
    """By each spelling: the first spelling, and the role of its value if it takes one."""
    found: dict[str, tuple[str, str | None]] = {}
    for option in options.split():
        names, equals, role = option.rstrip("?").partition("=")
        value = _JOINED if option.endswith("?") else (role or "text") if equals else None
        found |= dict.fromkeys(names.split("|"), (names.partition("|")[0], value))
    return found


def usual_name(names: Words) -> Words:
    """`npm install` for `npm i`."""
    return _table()[names][0] if names in _table() else names


def spellings(names: Words, option: str) -> list[str]:
    """The ways to give `option` to this program and subcommand. `+` stands for an operand that starts so."""
    known = _table()[names][1].options if names in _table() else ""
    options = _options(f"{known} {SPELLINGS.get(' '.join(names), '')}")
    if option not in options:
        return [option]
    return [spelling for spelling, (first, _) in options.items() if first == options[option][0]]


class Usage:
    """What `words` ask of their program. After a launcher such as `uv run`, it is the program launched."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.start = 0  # Where the program is named.
        self.named = 1  # How many words it takes to say what runs.
        self.names: Words = ()  # Of the program and its subcommands. Empty if the table lacks it.
        self.launchers: list[str] = []
        self.effect: Effect = "other"
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.paths: list[tuple[str, str]] = []  # Each after its role.
        self.dashes: int | None = None  # Where `--` stands, unless it only guards a search's pattern.
        self.spreading: set[int] = set()  # Where any number of paths could stand, as a glob gives.
        self.doubts: dict[int, str] = {}  # Why the word at that place is not known to be harmless.
        self.surplus: set[int] = set()  # The doubts that are an unknown subcommand and its operands.
        self._read()
        if self.doubts:
            self.effect = "other"

    @property
    def why(self) -> str:
        if self.doubts:
            return self.doubts[min(self.doubts)]
        name = quoted(" ".join(self.words[self.start : self.named]))
        if not self.names:
            return f"{name} is not a known program"
        does = {"read": "only looks", "edit": "writes files", "check": "is a check", "commit": "stays local"}
        return f"{name} {does.get(self.effect, 'is not known to be harmless')}"

    @property
    def is_open(self) -> bool:
        """Whether one more word could name other work, as after `git`, `make` or `python`."""
        program = _table()[self.names][1]
        has_subcommands = any(names[:-1] == self.names for names in _table())
        is_given_work = program.launches or has_subcommands or program.operands.startswith("task")
        return is_given_work and not self.operands

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]

    def _read(self) -> None:
        only_checks = False
        for _ in range(_MOST_LAUNCHERS):
            name = self.words[self.start]
            if own := re.fullmatch(OWN_PROGRAMS, name):
                name, only_checks = own[1], True
            name = re.sub(r"^python3\.\d+$", "python3", name)
            self._take_for_unknown(self.start + 1)
            if (name,) not in _table():
                return
            program, launched = self._read_program(name)
            if launched is None:
                in_this_shell = self.names in (("cd",), ("source",))
                if (only_checks and self.effect != "check") or (self.start and in_this_shell):
                    self.effect = "other"
                return
            only_checks |= program.effect == "check"
            self.launchers.append(name)
            self.start, self.options, self.operands = launched, [], []
        self.doubts[self.start] = "it has too many launchers"

    def _take_for_unknown(self, named: int) -> None:
        self.names, self.named, self.effect = (), named, "other"

    def _read_program(self, name: str) -> tuple[Program, int | None]:
        """Its entry, and where the command that it launches starts."""
        words, at = self.words, self.start + 1
        self.names, program = _table()[name,]
        places: list[int] = []  # Of the operands.
        has_options = True
        while at < len(words):
            word = words[at]
            if name == "echo":
                places.append(at)
            elif has_options and word == "--":
                has_options = name in _PASS_OPTIONS_ON
                if places or self.values("-e") or " ".join(self.names) not in _SEARCHES:
                    self.dashes = at
            elif has_options and re.match(r"-.", word):
                if places and words[places[-1]] and name in _STOP_AT_AN_OPERAND:
                    self.doubts[at] = f"{quoted(word)} may be taken for a file"
                option, at = at, self._read_option(program, at)
                has_no_task = not places and self.names != ("npm", "test")
                if at > option and has_no_task and word not in _VALUES_BEFORE_A_TASK.get(name, (word,)):
                    self.doubts[at] = f"{quoted(words[at])} may be taken for the task"
            elif re.match(r"-.", word) and (places or " ".join(self.names) not in _SEARCHES):
                self.doubts[at] = (
                    f"{quoted(word)} may be taken for an option"  # `find` does, even after `--`.
                )
            elif not places and (*self.names, word) in _table():
                self.names, program = _table()[(*self.names, word)]
                self.named = at + 1
            elif program.launches and len(places) == len(program.operands.split()):
                self._read_operands(program, places)
                if not program.needs or self.values(program.needs):
                    return program, at
                self._take_for_unknown(at + 1)  # An interpreter, given a script.
                return program, None
            elif not (name == "find" and word in ("(", ")", "!")):
                places.append(at)
            at += 1
        self._read_operands(program, places)
        return program, None

    def _read_option(self, program: Program, at: int) -> int:
        """Gives the place of the last word that it took."""
        word, known = self.words[at], _options(program.options)
        if "-#" in known and word[1:].isdigit():
            self.options.append((word, ""))
            return at
        is_long = word.startswith("--") or self.names[0] in WORDS_AS_OPTIONS
        for end in [len(word.partition("=")[0])] if is_long else range(2, len(word) + 1):
            spelling = word[:end] if is_long else f"-{word[end - 1]}"
            name, role = known.get(spelling, ("", None))
            if not name or (is_long and role is None and end < len(word)):
                why = next((why for why, all_ in WHY_NOT.items() if spelling in all_.split()), None)
                self.doubts[at] = f"{quoted(spelling)} {why or 'is not a known option'}"
                break
            if role is None:
                self.options.append((name, ""))
                continue
            value = word[end + is_long :]
            if end == len(word) and role != _JOINED and at + 1 < len(self.words):
                value = self.words[at := at + 1]
                if value.startswith("-") and (program.effect == "check" or self.names == ("npm",)):
                    self.doubts[at] = f"{quoted(value)} may be taken for an option"
            self.options.append((name, value))
            self._give(role, value, at)
            break
        return at

    def _read_operands(self, program: Program, places: list[int]) -> None:
        roles = self._roles(program, places)
        for count, at in enumerate(places):
            word = self.words[at]
            self.operands.append(word)
            role = roles[min(count, len(roles) - 1)] if roles else ""
            if count >= len(roles) and not role.endswith("*"):
                command = " ".join(self.words[self.start : min(at + 1, self.start + 8)])
                self.doubts[at] = f"{quoted(command)} is not a known command"
                if not roles:
                    self.surplus.add(at)
            elif role.startswith("task") and count == 0:
                self.named = at + 1
                if not re.fullmatch(TEXTS["task"], word):
                    self.effect = "other"
            else:
                self._give(role.rstrip("*"), word, at)
                if role.endswith("*") and role[:-1] in ("name", "read", "edit", "search", "revision"):
                    self.spreading.add(at)

    def _roles(self, program: Program, places: list[int]) -> list[str]:
        """Settles the effect too. For a few programs, both hang on the options."""
        roles, name = program.operands.split(), " ".join(self.names)
        lacks = (program.needs and not self.values(program.needs)) or program.launches
        self.effect = "other" if lacks or (not places and name in ("cd", "source")) else program.effect
        if roles[:1] in (["task"], ["task*"]) and not places and name != "make":
            self.effect = "other"  # A bare `yarn` installs.
        if name.startswith("python") and self.options == [("-V", "")]:
            self.effect = "read"
        if name in (*_SEARCHES, "sed"):
            if self.values("-e", "--files"):
                del roles[0]
            elif not places:
                self.effect = "other"
        if name == "sed" and (suffixes := self.values("-i")):
            self.effect, roles[-1] = "edit", "edit*"
            if not set(suffixes) <= {"", ".bak"}:
                self.doubts[len(self.words) - 1] = "the suffix of `-i` names another file"
            if places and not self.words[places[0]]:  # macOS takes the suffix as a word.
                roles.insert(0, "text")
        if name == "git branch" and places and not self.values("--list", "--merged", "--no-merged"):
            self.effect, roles = "other" if self.options[len(self.values("-C")) :] else "commit", ["ref"] * 2
        return roles

    def _give(self, role: str, value: str, at: int) -> None:
        if role in TEXTS:
            if not re.fullmatch(TEXTS[role], value):
                self.doubts[at] = f"{quoted(value)} is not known to be harmless"
        elif role not in ("text", _JOINED):
            self.paths.append((role, value))
            if value.startswith("@") and role == "name" and self.effect == "check":
                self.doubts[at] = f"{quoted(value)} may hold more options"
