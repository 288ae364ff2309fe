"""Which files a git command would show or record. git is asked for their names, as only it can tell."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import Unknown

if TYPE_CHECKING:  # Only a shell line needs the table of programs.
    from .usage import Usage

_SECONDS = 2
_GIT = "git --no-optional-locks -c core.fsmonitor=false -c diff.relative=false -c log.showSignature=false"
_NAMES = "-z --name-only --no-renames --no-ext-diff --no-textconv --ignore-submodules"
_SHOWS_LINES = ("-p", "-u", "-U", "--unified", "--word-diff", "--check")
_SUMMARIES = ("-s", "--stat", "--shortstat", "--numstat", "--summary", "--raw", "--quiet")
_LISTS = ("--name-only", "--name-status")
# The other options choose the commits, and are passed on.
_LAYOUT = (
    *(*_SHOWS_LINES, *_SUMMARIES, *_LISTS, "-C", "--no-pager", "-M", "-w", "-b", "--color", "--exit-code"),
    *("--format", "--pretty", "--oneline", "--graph", "--decorate", "--left-right", "--count"),
)


class Repository:
    """The one that git finds from `folder`. Its methods give absolute paths, or raise `Unknown`."""

    def __init__(self, folder: str, top: str) -> None:
        self.folder, self.top = folder, top

    @classmethod
    def around(cls, folder: str) -> Repository | None:
        top = folder = os.path.realpath(folder)
        while not os.path.exists(os.path.join(top, ".git")):
            if top == (top := os.path.dirname(top)):
                return None
        return cls(folder, top)

    def holds(self, path: str) -> bool:
        return os.path.commonpath([self.top, os.path.realpath(path)]) == self.top

    def status(self, *words: str) -> dict[str, str]:
        """git's two letters for each path."""
        lines = self._ask("status", "-z", "--no-renames", "--ignore-submodules", *words).split("\0")
        return {os.path.normpath(os.path.join(self.top, line[3:])): line[:2] for line in lines if line}

    def settings(self) -> list[str]:
        """The file that holds the remotes' addresses, which a worktree shares with its origin."""
        path = self._ask("rev-parse", "--git-path", "config").rstrip("\n")
        return [os.path.realpath(os.path.join(self.folder, path))]

    def recorded(self, usage: Usage, operands: Sequence[str]) -> list[str]:
        """By `git add` or `git commit`. A deletion records no content."""
        paths = [word for word in operands if word != "--"]
        is_add = usage.names[1] == "add"
        changes = self.status("-uall" if is_add and not usage.values("-u") else "-uno", "--", *paths)
        states = "[^D]{2}" if is_add or paths or usage.values("-a") else "[^ D]."
        return [path for path, state in changes.items() if re.fullmatch(states, state)]

    def has_other_files(self, revision: str) -> bool:
        """Whether a new branch that starts there would replace any."""
        return bool(self._ask("diff", *_NAMES.split(), "HEAD", revision, "--"))

    def shown(self, usage: Usage, operands: Sequence[str], *, refs_moved: bool) -> list[str]:
        """By `git diff`, `log`, `show` or `grep`, apart from a `revision:path`, which names its file."""
        command = usage.names[1]
        if command == "log" and not _shows_lines(usage):
            return []
        if any(word.startswith("-") and word != "--" for word in operands):  # A glob can give one.
            raise Unknown("a file's name may be taken for an option")
        revisions = operands[: operands.index("--")] if "--" in operands else operands
        kinds = self._ask("cat-file", "--batch-check=%(objecttype)", given=revisions) if revisions else ""
        kind_of = dict(zip(revisions, kinds.splitlines(), strict=False))
        if any(kind == "tree" or (kind == "blob" and ":" not in word) for word, kind in kind_of.items()):
            raise Unknown("it shows a git object whose file cannot be told")
        rest = [word for word in operands if kind_of.get(word) != "blob"]
        if not _shows_lines(usage) or (len(rest) < len(operands) and rest[:1] in ([], ["--"])):
            return []
        if refs_moved:
            return self._every_file()
        if usage.values("--not") or "" in usage.values("--grep", "--author", "-S", "-G"):
            raise Unknown("its commits cannot be told")
        options = [
            f"{name}={value}" if value and name.startswith("--") else name + value
            for name, value in usage.options
            if name not in _LAYOUT
        ]
        if command == "grep":  # It puts the revision before each name.
            found = self._ask("grep", "-zl", "--no-color", "--full-name", "-e", "", *rest)
            return self._paths(re.sub(r"(?:^|(?<=\0))[^\0:]*:", "", found))
        layout = [] if command == "diff" else ["--format="]
        try:
            return self._paths(self._ask(command, *_NAMES.split(), *layout, *options, *rest))
        except _Refused:  # Perhaps for a revision that the line has yet to make.
            return self._every_file()

    def _every_file(self) -> list[str]:
        """Any of them may show, when it cannot be told what a revision will stand for."""
        history = self._ask("log", *_NAMES.split(), "--format=", "--all", "--reflog")
        return [*self._paths(history), *self.status("-uno")]

    def _paths(self, names: str) -> list[str]:
        return [os.path.join(self.top, name) for name in dict.fromkeys(names.split("\0")) if name]

    def _ask(self, *words: str, given: Sequence[str] = ()) -> str:
        import subprocess  # Slow to import, and few calls need it.

        try:
            done = subprocess.run(
                [*_GIT.split(), *words],
                cwd=self.folder,
                env={**os.environ, "GIT_NO_LAZY_FETCH": "1"},
                input=os.fsencode("".join(f"{line}\n" for line in given)),
                capture_output=True,
                timeout=_SECONDS,
                check=False,
            )
        except (OSError, subprocess.SubprocessError):
            raise Unknown("git did not say in time which files it reaches") from None
        if done.returncode not in (0, 1):  # 1 is for no match, or a difference.
            raise _Refused("git cannot say which files it reaches")
        return os.fsdecode(done.stdout)


class _Refused(Unknown):
    """git ended with an error."""


def _shows_lines(usage: Usage) -> bool:
    """Whether a git command prints what files hold."""
    if usage.names[1] in ("diff", "show"):
        return bool(usage.values(*_SHOWS_LINES) or not usage.values(*_SUMMARIES, *_LISTS))
    return usage.names[1] == "grep" or bool(usage.values(*_SHOWS_LINES))
