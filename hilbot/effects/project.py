"""The project's files: which are ordinary, where a path or a glob leads, and what a search would read."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from . import Finding, Unknown, quoted

_MOST_ENTRIES = 100_000  # That one call's globs and searches may look at.
_LONGEST_PATH = 4096
_GIT_SECONDS = 2

_SECRET_FOLDERS = frozenset({".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", "keychains"})
_SECRET = re.compile(
    r"\.env(?:rc|[._-].*|\*)?|\.dev\.vars|[._]netrc|\.pgpass|\.pypirc|\.htpasswd|\.git-credentials|kubeconfig"
    r"|id_(?:rsa|dsa|ecdsa|ed25519).*|\.\w+_history|hilbot\.db.*|auth\.json|token\.json|service.?account.*\.json"
    r"|.*\.(?:env|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfvars|tfstate(?:\.backup)?|keychain(?:-db)?)"
    r"|(?:.*[._-])?(?:secrets?|credentials?)(?:[._-].*)?"
)
# Code and prose about secrets, and templates for them, hold none.
_NO_SECRET = re.compile(
    r".*\.(?:example|sample|template|dist|pub|md|rst|html|pyc?|pyi|[cm]?[jt]sx?|map|go|rs|java|kt|swift|rb|php"
    r"|c|h|cpp|cs)"
)
# These are as often harmless, so they are secrets only if they hold this.
_MAY_BE_SECRET = {
    ".pem": rb"PRIVATE KEY",
    "/.npmrc": rb"(?i)_auth|_password|://[^/\s]*@",
    "/.git/config": rb"(?i)https?://[^/\s]*@|extraheader",
}
# A hidden name may configure anything, so only these are ordinary.
_ORDINARY_HIDDEN = re.compile(
    r"\.(?:(?:git|docker|prettier|eslint)ignore|gitkeep|editorconfig|(?:prettier|eslint)rc(?:\.\w+)?"
    r"|env\.(?:example|sample|template)|changeset|storybook)"
)
_CONFIGURES = re.compile(
    r"hilbot\.toml|(?:claude|agents|gemini)(?:\.\w+)?\.md|jenkinsfile|(?:azure|bitbucket)-pipelines\.ya?ml"
    r"|lefthook.*|head|-.*"  # A HEAD makes its folder a repository, and a glob makes `-x` an option.
)
_CODE_TYPES = frozenset({"py", "python", "js", "ts", "go", "rust", "md"})  # ripgrep's, with no secret's name.
_WORKTREES = re.compile(r"^\.(?:claude/)?worktrees/")


class Search(NamedTuple):
    """Which files under a folder a search reads."""

    only: Sequence[str] = ()  # Globs, if it is limited to some names.
    skipped_files: Sequence[str] = ()
    skipped_folders: Sequence[str] = ()
    obeys_git: bool = False  # It leaves out what git ignores, unless that is among `only`.
    follows_links: bool = False


class Project:
    """For one call, as it remembers what it saw. Its methods give what speaks against a path, if anything."""

    def __init__(self, root: str | None, home: str | None = None, protected: Iterable[str] = ()) -> None:
        self.home = os.path.realpath(home or os.path.expanduser("~"))
        self.root = os.path.realpath(root) if root and os.path.isabs(root) else None
        self._protected = {os.path.realpath(path).casefold() for path in protected}
        self._entries_left = _MOST_ENTRIES
        self._overridden: dict[str, bool] = {}
        self._writes_ignores = self._trusts_ignores = False
        if self.root and self._is_too_wide(self.root):
            self.root = None

    def _is_too_wide(self, root: str) -> bool:
        parent, name = os.path.split(root)
        is_a_home = re.fullmatch(r"/root|/(?:home|users)(?:/[^/]+)?", root.casefold())
        holds_settings = parent == self.home and name.startswith(".")
        return bool(not name or is_a_home or holds_settings or _is_within(self.home, root))

    def objection(self, path: str, *, writing: bool = False) -> Finding | None:
        """To an absolute path. A shell follows a link before `..`, and an agent's own tool may not."""
        if self.root is None:
            return Finding("other", "there is no project folder")
        if len(path) > _LONGEST_PATH or not path.isprintable():
            return Finding("other", "a path is too long or has an invisible character")
        tidy = os.path.normpath(path)
        self._spend(path.count(os.sep))
        places = [os.path.realpath(spelling) for spelling in dict.fromkeys((path, tidy))]
        if not all(_is_within(place, self.root) for place in places):
            return Finding("other", "outside the project")
        for place in [*places, *([tidy] if _is_within(tidy, self.root) else [])]:
            inside = self._inside(place)
            if self._is_secret(place):
                return Finding("other", f"{quoted(inside)} may hold a secret")
            self._writes_ignores |= writing and place.casefold().endswith(".gitignore")
            if writing and self._configures(place):
                return Finding("other", f"{quoted(inside)} may configure the agent, hilbot, git or CI")
        return None

    @property
    def is_stale(self) -> bool:
        """Whether the call may change what git ignores, when that was relied on to keep a secret out."""
        return self._writes_ignores and self._trusts_ignores

    def _inside(self, place: str) -> str:
        return place[len(self.root or "") + 1 :].replace(os.sep, "/")

    def _is_secret(self, place: str) -> bool:
        whole = place.replace(os.sep, "/").casefold()
        if not _SECRET_FOLDERS.isdisjoint(whole.split("/")):
            return True
        *folders, name = self._inside(place).casefold().split("/")
        if _NO_SECRET.fullmatch(name):
            return False
        if any(folder.lstrip(".") in ("secrets", "credentials") for folder in folders):
            return True
        if _SECRET.fullmatch(name):
            return not os.path.isdir(place)
        return any(whole.endswith(end) and _may_hold(place, mark) for end, mark in _MAY_BE_SECRET.items())

    def _configures(self, place: str) -> bool:
        names = _WORKTREES.sub("", self._inside(place).casefold()).split("/")
        return (
            any(name.startswith(".") and not _ORDINARY_HIDDEN.fullmatch(name) for name in names)
            or bool(_CONFIGURES.fullmatch(names[-1]))
            or place.casefold() in self._protected
            or os.path.dirname(place) in self._on_path
        )

    @cached_property
    def _on_path(self) -> set[str]:
        """A file there could pass for a known program."""
        return {os.path.realpath(folder) for folder in os.get_exec_path() if os.path.isabs(folder)}

    def expand(self, glob: str, folder: str) -> list[str]:
        """All that some shell could make of a glob: whatever the case, and with `**` at any depth."""
        if re.search(r"\*\*\*|/\.\.(?:/|$)", re.sub(r"^[^*?[]*", "", glob)):  # zsh's `***` follows links.
            raise Unknown("its glob may lead anywhere")
        found = ["/" if glob.startswith("/") else ""]
        for step in filter(None, glob.split("/")):
            self._spend(len(found))
            if not re.search(r"[*?[]", step):
                found = [os.path.join(path, step) for path in found]
                continue
            deeper = list(found) if step == "**" else []
            for path in deeper:  # It grows meanwhile.
                deeper += [
                    os.path.join(path, entry.name)
                    for entry in self._entries(os.path.join(folder, path))
                    if entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".")
                ]
            found = deeper + [
                os.path.join(path, name)
                for path in deeper or found
                for name in ("..", *(entry.name for entry in self._entries(os.path.join(folder, path))))
                if (step.startswith(".") or not name.startswith("."))
                and fnmatchcase(name.casefold(), step.casefold())
            ]
        return [path for path in dict.fromkeys(found) if path]

    def search_objection(self, path: str, search: Search) -> Finding | None:
        if objection := self.objection(path):
            return objection
        only = [name for glob in search.only for name in _names_in(glob)]
        globs = len(only) + len(search.skipped_files) + len(search.skipped_folders)
        waiting, seen = [(os.path.realpath(path), search.obeys_git)], set()
        while waiting:
            folder, obeys_git = waiting.pop()
            if folder in seen:
                continue
            seen.add(folder)
            entries = self._entries(folder)
            self._spend(len(entries) * (globs // 10))
            obeys_git = obeys_git and bool(entries) and not self._overrides_git(folder)
            for entry in entries:
                is_chosen = _matches(entry.name.casefold(), only)
                if obeys_git and not is_chosen and (self._status or {}).get(entry.path) == "!!":
                    self._trusts_ignores = True
                    continue
                if entry.is_symlink():
                    if search.follows_links and (objection := self.objection(entry.path)):
                        return objection
                    if search.follows_links and entry.is_dir():
                        waiting.append((os.path.realpath(entry.path), obeys_git))
                elif entry.is_dir():
                    if not _matches(entry.name, search.skipped_folders):
                        waiting.append((entry.path, obeys_git))
                elif (is_chosen or not only) and not _matches(entry.name, search.skipped_files):  # noqa: SIM102
                    if self._is_secret(entry.path):
                        return Finding("other", f"the search would read {quoted(self._inside(entry.path))}")
        return None

    def _overrides_git(self, folder: str) -> bool:
        """Whether ripgrep's own lists apply to `folder`. They can bring back what git ignores."""
        if folder not in self._overridden:
            parent = os.path.dirname(folder)
            self._overridden[folder] = (parent != folder and self._overrides_git(parent)) or any(
                os.path.exists(os.path.join(folder, name)) for name in (".ignore", ".rgignore")
            )
        return self._overridden[folder]

    def change_objection(self, paths: Sequence[str], states: str) -> Finding | None:
        """To git's reading the changes under `paths`, or all. `states` matches git's two letters."""
        places = [os.path.realpath(path) for path in paths] or [self.root or ""]
        if self._status is None:  # Outside a repository, `git diff` compares any two folders.
            return next(filter(None, (self.search_objection(place, Search()) for place in places)), None)
        self._spend(len(self._status) * len(places) // 10)
        self._trusts_ignores |= bool(re.fullmatch(states, "??"))
        for path, state in self._status.items():
            is_meant = re.fullmatch(states, state) and any(_is_within(path, place) for place in places)
            if is_meant and self._is_secret(path):
                return Finding("other", f"git would read {quoted(self._inside(path))}")
        return None

    @cached_property
    def _status(self) -> dict[str, str] | None:
        """What `git status` says of each changed, new or ignored path. None if it cannot say."""
        top = self.root or os.sep
        while not os.path.exists(os.path.join(top, ".git")):
            if top == (top := os.path.dirname(top)):
                return None
        import subprocess  # Slow to import, and few calls need it.

        command = "git --no-optional-locks -c core.fsmonitor=false status -z -uall --no-renames"
        try:
            done = subprocess.run(
                [*command.split(), "--ignored=matching", "--ignore-submodules"],
                cwd=top,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_GIT_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return None
        lines = filter(None, os.fsdecode(done.stdout).split("\0"))
        return {os.path.normpath(os.path.join(top, line[3:])): line[:2] for line in lines}

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            # Resolved first, as the line may make `new` before it comes to `new/..`.
            with os.scandir(os.path.realpath(folder)) as listing:
                entries = list(listing)
        except OSError:  # The agent's program cannot list it either.
            entries = []
        self._spend(len(entries) + 1)
        return entries

    def _spend(self, entries: int) -> None:
        self._entries_left -= entries
        if self._entries_left < 0:
            raise Unknown("it reaches too many files to check them for secrets")


def ripgrep(globs: Sequence[str], types: Sequence[str], obeys_git: bool = True) -> Search:
    """The agents' own search tools are ripgrep too, and they search hidden files."""
    only = [glob for glob in globs if not glob.startswith("!")]
    if only:  # It beats any exclusion that comes before it.
        return Search(only, obeys_git=obeys_git)
    if types and _CODE_TYPES.issuperset(types):
        only = [f"*.{kind}" for kind in types]
    skipped = [glob[1:] for glob in globs if re.fullmatch(r"![\w.*-]+", glob)]
    return Search(only, skipped, skipped, obeys_git)


def _names_in(glob: str) -> Iterator[str]:
    """Patterns for at least the file names that a search's glob matches."""
    name = glob.casefold().rstrip("/").rpartition("/")[2]
    parts = re.fullmatch(r"([\w.*?-]*+)(?:\{([\w.*?,-]{1,200})\}([\w.*?-]*+))?", name[:300])
    if not (parts and name) or len(name) > 300:
        yield "*"
    else:
        yield from (parts[1] + choice + (parts[3] or "") for choice in (parts[2] or "").split(","))


def _matches(name: str, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _may_hold(path: str, mark: bytes, most_bytes: int = 1_000_000) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return True
    with open(path, "rb") as file:
        content = file.read(most_bytes)
    return len(content) == most_bytes or bool(re.search(mark, content))
