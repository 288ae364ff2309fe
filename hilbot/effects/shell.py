"""The effects of a shell line, command by command, on the machine where it would run."""

import os
import re
import sys
from collections.abc import Iterator
from itertools import pairwise

from . import Finding, Judgement, Part, Unknown, quoted
from .programs import VARIABLES
from .project import Project, Search, ripgrep
from .repository import Repository
from .syntax import Command, Script, Word, parse
from .usage import Usage

Folders = frozenset[str]  # Those that the shell may be in, as a `cd` can fail.

_MOST_FOLDERS = 4
_NO_FILES = ("/dev/null", "/dev/stdout", "/dev/stderr")
# The shell's own commands that can change what later words mean. No rule for one could vouch for those.
_CHANGE_THE_SHELL = frozenset(
    "cd chdir pushd popd source . eval exec builtin command time export declare typeset local readonly unset "  # noqa: SIM905
    "set setopt unsetopt shopt emulate alias unalias hash enable trap read mapfile readarray getopts let "
    "printf print autoload zmodload".split()
)


def judge_line(line: str, folder: str, project: Project) -> Judgement:
    """Raises `Unknown`."""
    walk = _Walk(project)
    walk.script(parse(line), frozenset({folder}))
    if project.is_stale:
        raise Unknown("it changes what git ignores, and relies on that too")
    findings = dict.fromkeys(finding for part in walk.parts for finding in part.findings)
    return Judgement(tuple(findings), tuple(walk.parts))


class _Walk:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.parts: list[Part] = []
        self.refs_moved = False  # By the time of the next command. git can only be asked about now.

    def script(self, script: Script, folders: Folders) -> None:
        worked, failed = folders, Folders()
        for operator, pipeline in script:
            before = {"&&": worked, "||": failed}.get(operator) or worked | failed
            if len(before) > _MOST_FOLDERS:
                raise Unknown("its folder cannot be told")
            for command in pipeline:
                after, stayed = self.command(command, before)
                if after != before and len(pipeline) > 1:  # Only zsh would move.
                    raise Unknown("its folder cannot be told")
            worked = after | worked if operator == "||" else after
            failed = stayed | failed if operator == "&&" else stayed

    def command(self, command: Command, folders: Folders) -> tuple[Folders, Folders]:
        """Where the shell may be if the command works, and where if it fails."""
        for script in command.inner:
            self.script(script, folders)
        around = [finding for folder in sorted(folders) for finding in self.around(command, folder)]
        if not command.words:  # Brackets, whose redirections belong to what is within.
            last = self.parts[-1]
            self.parts[-1] = last._replace(
                findings=(*last.findings, *around), beyond_prefix=(*last.beyond_prefix, *around)
            )
            return folders, folders
        words, usage = command.words, Usage(command.words)
        own = Finding(usage.effect, usage.why)
        if words[0] == "export" and len(words) > 1 and all(map(_is_known_variable, words[1:])):
            own = Finding("read", "it sets a known variable")
        name = words[usage.start] if words[0] == "time" else words[0]
        if own.effect == "other" and (name in _CHANGE_THE_SHELL):
            raise Unknown(own.why if usage.doubts else f"{quoted(name)} changes the shell")
        around += [finding for folder in sorted(folders) for finding in self.reach(usage, words, folder)]
        beyond = tuple(dict.fromkeys(around))
        folder = os.path.realpath(min(folders)) if len(folders) == 1 else None
        self.parts.append(Part(tuple(map(str, words)), folder, (own, *beyond), beyond))
        self.refs_moved |= _moves_refs(usage)
        if words[0] != "cd":
            return folders, folders
        after, stayed = self.move(words[-1], folders)
        return after, stayed if {*command.reads, *command.writes} <= {*_NO_FILES} else folders

    def move(self, target: Word, folders: Folders) -> tuple[Folders, Folders]:
        is_searched_for = os.environ.get("CDPATH") and not re.match(r"[/~]|\.\.?(?:/|$)", target)
        if target.glob or target.is_computed or target.startswith(("-", "+")) or is_searched_for:
            raise Unknown("its folder cannot be told")
        after, stayed = set(), set()
        for folder in folders:
            path = self.path(target, folder)
            after.add(tidy := os.path.normpath(path))
            if os.path.realpath(tidy) != os.path.realpath(path):  # A link, and then `..`.
                after.add(os.path.realpath(path))
            if not (os.path.isdir(path) and os.access(path, os.X_OK)):
                stayed.add(folder)
        return frozenset(after), frozenset(stayed)

    def path(self, word: str, folder: str) -> str:
        from_home = isinstance(word, Word) and word.from_home
        if word.startswith("~") and not from_home:  # Some programs expand it themselves.
            raise Unknown(f"{quoted(word)} may be outside the project")
        return self.project.home + word[1:] if from_home else os.path.join(folder, word)

    def around(self, command: Command, folder: str) -> Iterator[Finding]:
        for variable in command.variables:
            if not _is_known_variable(variable):
                yield Finding("other", f"{quoted(variable.partition('=')[0])} may change what runs")
        for target in command.reads:
            if target not in _NO_FILES:
                yield self.project.objection(self.path(target, folder)) or Finding("read", "`<` reads a file")
        for target in command.writes:
            if target not in _NO_FILES:
                objection = self.project.objection(self.path(target, folder), writing=True)
                yield objection or Finding("edit", "`>` writes a file")

    def reach(self, usage: Usage, words: list[Word], folder: str) -> Iterator[Finding]:
        """What speaks against the folder and the files that a command is given."""
        objections = [] if words[0] == "cd" else [self.project.objection(folder)]
        matches: dict[int, list[str]] = {}  # By the identity of the word.
        for at, word in enumerate(words):
            if word.is_computed and words[0] != "echo":
                yield Finding("other", f"the shell works out {quoted(word)}")
            elif word.glob and not any(objections):
                found = matches[id(word)] = self.project.expand(self.glob(word), folder)
                # Elsewhere than in a list of paths, more words would shift the others' roles.
                is_a_filter = not found and usage.names in (("find",), ("grep",), ("rg",))
                is_shifting = usage.names and at not in usage.spreading and not is_a_filter
                if is_shifting or at == 0 or any(path.startswith(("-", "@")) for path in found):
                    yield Finding("other", f"{quoted(word)} may become other words")
        paths = []
        for role, value in usage.paths:
            if role == "folder":
                objections.append(self.project.objection(folder := self.path(value, folder)))
            elif value not in _NO_FILES:
                for name in [*matches.get(id(value), ()), value]:
                    paths.append(self.path(name, folder))
                    objections += self.named(role, name, paths[-1], folder)
                    if role == "name" and usage.effect == "check":  # It may be a formatter, or start one.
                        objections.append(
                            self.project.objection(paths[-1].removesuffix("/..."), writing=True)
                        )
                if role == "edit" and usage.effect == "check":
                    yield Finding("edit", f"it writes {quoted(value)}")
        if any(objections):
            yield from filter(None, objections)
        elif usage.names[:1] == ("git",):
            operands = [
                self.path(name, folder) if word.from_home else name
                for at, word in enumerate(words)
                if at in usage.spreading or at == usage.dashes
                for name in matches.get(id(word)) or [word]
            ]
            yield from filter(None, self.git(usage, operands, paths, folder))
        else:
            yield from filter(None, self.indirect(usage, paths, folder))

    def git(
        self, usage: Usage, operands: list[str], paths: list[str], folder: str
    ) -> Iterator[Finding | None]:
        """What speaks against the files that git would show or record."""
        if len(usage.names) == 1:
            return
        command, project, repository = usage.names[1], self.project, Repository.around(folder)
        if repository is None or (command == "diff" and not all(map(repository.holds, paths))):
            if command in ("diff", "grep", "add"):  # `git diff` then compares any two folders.
                yield from (project.search_objection(path, Search()) for path in paths or [folder])
        elif command in ("add", "commit"):
            yield project.git_objection(repository.recorded(usage, operands), adding=command == "add")
        elif command in ("checkout", "switch") and usage.effect == "commit" and usage.operands:
            if self.refs_moved or repository.has_other_files(usage.operands[0]):
                yield Finding("other", f"it replaces files with those of {quoted(usage.operands[0])}")
        elif command == "remote" and usage.values("-v"):  # An address may hold a token.
            yield project.git_objection(repository.settings())
        elif command in ("diff", "log", "show", "grep"):
            yield project.git_objection(repository.shown(usage, operands, refs_moved=self.refs_moved))

    def named(self, role: str, name: str, path: str, folder: str) -> Iterator[Finding | None]:
        yield self.project.objection(path, writing=role == "edit")
        if role == "edit" and "/.." in name.lstrip("./"):  # `mkdir -p` makes each folder on the way.
            yield Finding("other", f"{quoted(name)} may pass outside the project")
        if role == "revision" and ":" in name:
            for inner in (re.sub(r"^:[!^]|^:\(\w*\)|^[^:]*:", "", name), name.rpartition(":")[2]):
                yield self.project.objection(os.path.join(folder, inner))

    def glob(self, word: Word) -> str:
        assert word.glob
        return self.project.home + word.glob[1:] if word.from_home else word.glob

    def indirect(self, usage: Usage, paths: list[str], folder: str) -> Iterator[Finding | None]:
        """What speaks against the files that a command reaches without naming them."""
        name, project = " ".join(usage.names), self.project
        for launcher, launched in pairwise([*usage.launchers, *usage.names[:1]]):
            if launcher in ("npx", "bunx"):
                yield _download(launched, folder)
        if search := self.search(name, usage):
            yield from (project.search_objection(path, search) for path in paths or [folder])
        elif name == "cp" and len(paths) == 2:
            yield project.objection(os.path.join(paths[1], os.path.basename(paths[0])), writing=True)
        elif name == "sed" and sys.platform == "darwin" and "" in usage.values("-i"):  # noqa: SIM102
            if usage.operands[:1] != [""]:
                yield Finding("other", "this sed takes the script for a suffix, and a file for the script")

    def search(self, name: str, usage: Usage) -> Search | None:
        if name == "rg" and not usage.values("--files"):
            return ripgrep(usage.values("-g"), usage.values("-t"), obeys_git=not usage.values("-u"))
        if name in ("grep", "egrep") and usage.values("-r", "-R"):
            only, skipped = usage.values("--include"), usage.values("--exclude")
            if only and skipped:  # Their order then decides.
                only = skipped = []
            skipped, folders = (
                [glob for glob in globs if re.fullmatch(r"[\w.*-]+", glob)]
                for globs in (skipped, usage.values("--exclude-dir"))
            )
            return Search(only, skipped, folders, follows_links=bool(usage.values("-R")))
        return Search(follows_links=True) if name == "diff" else None


def _moves_refs(usage: Usage) -> bool:
    """Whether a revision may stand for another commit afterwards."""
    if usage.names[:1] not in (("git",), ("gh",)) or usage.effect == "read":
        return False
    return (
        usage.effect == "other"
        or usage.names[1] == "commit"
        or (usage.names[1] != "add" and bool(usage.operands))
    )


def _download(program: str, folder: str) -> Finding | None:
    while not os.path.exists(os.path.join(folder, "node_modules", ".bin", program)):
        if folder == (folder := os.path.dirname(folder)):
            return Finding("other", f"{quoted(program)} is not installed, and would be downloaded")
    return None


def _is_known_variable(assignment: str) -> bool:
    name, equals, value = assignment.partition("=")
    known = next((values for names, values in VARIABLES.items() if name in names.split()), None)
    return bool(equals and known and re.fullmatch(known, value))
