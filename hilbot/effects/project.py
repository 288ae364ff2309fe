"""The project's files: which are ordinary, where a path or a glob leads, and what a search would read."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase, translate
from functools import cached_property
from typing import NamedTuple

from . import Finding, Unknown, quoted
from .repository import Repository

_MOST_ENTRIES = 100_000  # That one call's globs and searches may look at.
_LONGEST_PATH = 4096

# The patterns are left to `re` to compile, as most calls need few of them.
_SECRET_FOLDERS = frozenset({".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", "keychains"})
_SECRET_STORES = frozenset({"secrets", ".secrets", "credentials", ".credentials"})  # Code there is no secret.
_SECRET = (
    r"(?:\.env(?:rc|[._-].*|\*)?|\.flaskenv|\.dev\.vars.*|[._]netrc|\.pgpass|\.my\.cnf|\.pypirc|\.htpasswd"
    r"|\.s3cfg|\.terraformrc|\.sentryclirc|\.vault[_-].*|kubeconfig|id_(?:rsa|dsa|ecdsa|ed25519).*|\.\w+_history"
    r"|hilbot\.db.*|(?:auth|token|local\.settings)\.json|key(?:store)?\.properties"
    r"|.*(?:service.?account|adminsdk).*\.json"
    r"|.*\.(?:env|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfvars(?:\.json)?|tfstate|keychain(?:-db)?)"
    r"|(?:.*[._-])?(?:(?:secret|credential)s?(?:[._-].*)?|(?:token|passwords?|(?:api|deploy|private).?keys?)(?:\.txt)?)"
    r")(?:~|\.(?:bak|backup|old|orig))?"
)
# Code and prose about secrets, and templates for them, hold none.
_NO_SECRET = tuple(
    f".{ending}"
    for ending in "example sample template dist pub md rst html py pyc pyi js jsx cjs mjs ts tsx cts mts map "  # noqa: SIM905
    "go rs java kt swift rb php c h cpp cs".split()
)
# These are as often harmless, so they are secrets only if they hold this.
_MAY_BE_SECRET = {
    ".pem": rb"PRIVATE KEY",
    "/.npmrc": rb"(?i)_auth|_password|://[^/\s]*@",
    "/.yarnrc.yml": rb"npmAuth",
    "/.git/config": rb"(?i)https?://[^/\s]*@|extraheader",
}
# A hidden name may configure anything, so only these are ordinary.
_ORDINARY_HIDDEN = (
    r"\.(?:(?:git|docker|prettier|eslint)ignore|gitkeep|editorconfig|(?:prettier|eslint)rc(?:\.\w+)?"
    r"|env\.(?:example|sample|template)|changeset|storybook)"
)
_CONFIGURES = (
    r"hilbot\.toml|(?:claude|agents|gemini)(?:\.\w+)?\.md|jenkinsfile|(?:azure|bitbucket)-pipelines\.ya?ml"
    r"|(?:buildspec|cloudbuild|appveyor|codemagic)\.ya?ml|(?:pre|post)-(?:commit|push|merge|checkout)|commit-msg"
    r"|lefthook.*|head|-.*"  # A HEAD makes its folder a repository, and a glob makes `-x` an option.
)
_CODE_TYPES = frozenset({"py", "python", "js", "ts", "go", "rust", "md"})  # ripgrep's, with no secret's name.
_WORKTREES = r"^\.(?:claude/)?worktrees/"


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
        self._folders: dict[str, tuple[bool, bool]] = {}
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
        return place.removeprefix(f"{self.root}{os.sep}").replace(os.sep, "/")

    def _is_secret(self, place: str) -> bool:
        folder, _, name = place.rpartition(os.sep)
        if folder not in self._folders:  # A search asks about each of its files.
            self._folders[folder] = (
                not _SECRET_FOLDERS.isdisjoint(folder.casefold().split(os.sep)),
                not _SECRET_STORES.isdisjoint(self._inside(folder + os.sep).casefold().split("/")),
            )
        is_all_secret, is_a_store = self._folders[folder]
        if is_all_secret or (name := name.casefold()) in _SECRET_FOLDERS:
            return True
        if name.endswith(_NO_SECRET):
            return False
        if is_a_store:
            return True
        if place == self.root and os.path.isdir(place):  # Many calls name nothing else.
            return False
        if re.fullmatch(_SECRET, name):
            return not os.path.isdir(place)
        whole = place.replace(os.sep, "/").casefold()
        return whole.endswith(tuple(_MAY_BE_SECRET)) and any(
            whole.endswith(end) and _may_hold(place, mark) for end, mark in _MAY_BE_SECRET.items()
        )

    def _configures(self, place: str) -> bool:
        if place == self.root:
            return False
        names = re.sub(_WORKTREES, "", self._inside(place).casefold()).split("/")
        return (
            any(name.startswith(".") and not re.fullmatch(_ORDINARY_HIDDEN, name) for name in names)
            or bool(re.fullmatch(_CONFIGURES, names[-1]))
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
        chooses, skips_file, skips_folder = map(
            _matcher, (only, search.skipped_files, search.skipped_folders)
        )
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
                is_chosen = chooses(entry.name.casefold())
                if obeys_git and not is_chosen and self._status.get(entry.path) == "!!":
                    self._trusts_ignores = True
                    continue
                if entry.is_symlink():
                    if search.follows_links and (objection := self.objection(entry.path)):
                        return objection
                    if search.follows_links and entry.is_dir():
                        waiting.append((os.path.realpath(entry.path), obeys_git))
                elif entry.is_dir():
                    if not skips_folder(entry.name):
                        waiting.append((entry.path, obeys_git))
                elif (is_chosen or not only) and not skips_file(entry.name) and self._is_secret(entry.path):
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

    def git_objection(self, files: Sequence[str], *, adding: bool = False) -> Finding | None:
        """To git's reading these files. Its repository may be wider than the project."""
        self._spend(len(files))
        self._trusts_ignores |= adding
        for file in files:
            if adding and not _is_within(file, self.root or ""):
                return Finding("other", "git would add files outside the project")
            if self._is_secret(file):
                return Finding("other", f"git would read {quoted(self._inside(file))}")
        return None

    @cached_property
    def _status(self) -> dict[str, str]:
        repository = Repository.around(self.root or os.sep)
        try:
            return repository.status("-uall", "--ignored=matching") if repository else {}
        except Unknown:  # Then no file counts as ignored.
            return {}

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            # Resolved first, as the line may make `new` before it comes to `new/..`.
            with os.scandir(folder if os.pardir not in folder else os.path.realpath(folder)) as listing:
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


def _matcher(globs: Sequence[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, globs)) or "(?!)").match


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def _may_hold(path: str, mark: bytes, most_bytes: int = 1_000_000) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return True
    with open(path, "rb") as file:
        content = file.read(most_bytes)
    return len(content) == most_bytes or bool(re.search(mark, content))
