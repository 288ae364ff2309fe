"""Where each agent keeps its hooks, and finding or changing hilbot's among them."""

import hashlib
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import tomlkit

from ..core.errors import SetupError
from ..textfile import read_text
from .agents import Agent
from .options import Options, read_options

# Changing a JSON settings file, and leaving the rest as it was typed, comments included.

_STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\])*"|//[^\n]*|/\*.*?\*/', re.DOTALL)


def parse(text: str) -> dict[str, Any]:
    settings = json.loads(_without_comments(text).rstrip() or "{}")
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return settings


def with_changes(text: str, settings: dict[str, Any]) -> str:
    if not _without_comments(text).strip():
        text += "\n{}\n" if text.strip() else "{}\n"
    plain = _without_comments(text)
    start, end = plain.index("{"), plain.rindex("}") + 1
    return text[:start] + _changed(text[start:end], settings, "") + text[end:]


def _changed(text: str, new: Any, indent: str) -> str:
    """`text` is one value, whose line begins with `indent`."""
    plain, inner = _without_comments(text), indent + "  "
    if (old := json.loads(plain)) == new:
        return text
    if type(old) is not type(new) or not isinstance(new, dict | list):
        return _written(new, indent)
    wanted: dict[Any, Any] = dict(new) if isinstance(new, dict) else dict(enumerate(new))
    items, end = [], 1  # Each is what comes before an item, such as comments, and then the item.
    for place, start, value in _items(plain):
        before = "".join(text[at] for at in range(end, start) if plain[at] != ",")
        is_kept, end = place in wanted, value.stop
        item = text[start : value.start] + _changed(text[value], wanted[place], inner) if is_kept else ""
        items.append((before if item or before.strip() else "", item))
    tail = text[end:-1]
    for place in wanted:
        if place not in (old if isinstance(old, dict) else range(len(old))):
            name = f"{json.dumps(place, ensure_ascii=False)}: " if isinstance(new, dict) else ""
            items.append((f"{tail.rstrip()}\n{inner}", name + _written(wanted[place], inner)))
            tail = f"\n{indent}"
    last = max((number for number, (_, item) in enumerate(items) if item), default=0)
    parts = (
        before + item + "," * bool(item and number < last) for number, (before, item) in enumerate(items)
    )
    return text[0] + "".join(parts) + tail + text[-1]


def _written(value: Any, indent: str) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", f"\n{indent}")


def _without_comments(text: str) -> str:
    """All else keeps its place."""
    return _STRING_OR_COMMENT.sub(lambda it: it[0] if it[0][0] == '"' else re.sub(r".", " ", it[0]), text)


def _items(plain: str) -> Iterator[tuple[str | int, int, slice]]:
    """Of an object or a list: each item's name or number, where it starts, and where its value is."""
    decoder, end, number = json.JSONDecoder(), 1, 0
    place: str | int
    while (start := len(plain) - len(plain[end:].lstrip(" \t\n,"))) < len(plain) - 1:
        place, value, number = number, start, number + 1
        if plain[0] == "{":
            place, end = decoder.raw_decode(plain, start)
            value = len(plain) - len(plain[end:].lstrip(" \t\n:"))
        end = decoder.raw_decode(plain, value)[1]
        yield place, start, slice(value, end)


# Where each agent keeps its hooks, and finding hilbot's among them.

MARGIN_SECONDS = 30  # The hook has denied and gone by this long after its --timeout.
# Codex and Gemini CLI block on exit code 2, and only if there is a reason on stderr.
FALLBACK = "|| { echo 'hilbot hook failed, so the call did not run.' >&2; exit 2; }"
NOT_ON_WINDOWS = (
    "On Windows, {} runs hooks in a shell where hilbot's command fails, and it then runs the call unasked. "
    "Run the agent and hilbot in WSL."
)
_COMMAND = re.compile(
    r"""(?P<program>.*?\bhilbot['"]?)\s+hook\b"""
    r"""(?P<options>(?:'[^']*'|"[^"\\]*"|\\.|(?!\s\d>)[^|;&<>'"\\])*)(?P<rest>.*)""",
    re.DOTALL,
)
_ONLY_MENTIONS = re.compile(r"(?:^|[;&|])\s*(?:#|(?:echo|printf|logger|notify-send|say)\s)[^;&|]*$")
_ASSIGNMENTS = re.compile(r"""(?:(?:env|\w+=(?:'[^']*'|"[^"]*"|\S)*)\s+)*""")


@dataclass(frozen=True)
class Layout:
    folder: str
    home_variable: str  # It moves the user's folder.
    files: tuple[str, ...]  # `install` writes the first, unless the hook, or Codex's hooks.json, is there.
    ticks_a_second: int = 1
    default_limit: int = 600

    def user_folder(self) -> Path:
        moved = os.environ.get(self.home_variable)
        if moved and self.folder != ".gemini":  # Gemini CLI's variable stands for the home folder itself.
            return Path(moved)
        return Path(moved or Path.home(), self.folder)

    def paths(self) -> list[Path]:
        """The user's files, and then the project's, which outrank them."""
        folders = dict.fromkeys([self.user_folder(), Path.cwd() / self.folder])
        return [folder / name for folder in folders for name in self.files]


LAYOUTS = {
    "claude": Layout(".claude", "CLAUDE_CONFIG_DIR", ("settings.json", "settings.local.json")),
    "codex": Layout(".codex", "CODEX_HOME", ("config.toml", "hooks.json")),
    "gemini": Layout(".gemini", "GEMINI_CLI_HOME", ("settings.json",), 1000, 60_000),
}


@dataclass(frozen=True)
class InstalledHook:
    """A `hilbot hook` command in an agent's settings. `group` and `handler` are those settings' own parts."""

    event: str
    position: tuple[int, int]
    group: dict[str, Any]
    handler: dict[str, Any]
    command: re.Match[str]

    @property
    def options(self) -> Options | None:
        return read_options(shlex.split(self.command["options"]))

    @property
    def assignments(self) -> str:
        """The variables that are set before the program, as written."""
        found = _ASSIGNMENTS.match(self.command["program"])
        return found[0] if found else ""

    @property
    def missing_program(self) -> str | None:
        first = self.command["program"].removeprefix(self.assignments)
        try:
            program = os.path.expanduser(os.path.expandvars(shlex.split(first)[0]))
        except (ValueError, IndexError):
            return None
        # A variable that only the agent sets, or a builtin of the shell, cannot be looked for.
        return None if "$" in program or program in ("cd", "exec") or shutil.which(program) else program


def entries_in(settings: dict[str, Any], agent: Agent | None = None) -> Iterator[InstalledHook]:
    """With `agent`, only those under events that the hook takes from it."""
    for event, groups in section(settings, "hooks").items():
        if agent and event not in agent.before_events + agent.after_events:
            continue
        for group_number, group in _objects(groups):
            for number, handler in _objects(group.get("hooks")):
                command = _COMMAND.fullmatch(str(handler.get("command")))
                if command and not _ONLY_MENTIONS.search(command["program"]):
                    yield InstalledHook(event, (group_number, number), group, handler, command)


def doubles(agent: Agent, files: dict[Path, dict[str, Any]]) -> set[tuple[Path, Path]]:
    """Where two hooks take the same call. Each claims it, so the second asks even if a rule allows it."""
    guards = [
        (path, entry)
        for path, settings in files.items()
        for entry in entries_in(settings)
        if entry.event in agent.before_events
    ]
    return {
        (path, other_path)
        for (path, entry), (other_path, other) in combinations(guards, 2)
        if entry.event == other.event
        and entry.handler["command"] != other.handler["command"]  # An agent runs the same command once.
        and _share_a_tool(*(str(each.group.get("matcher") or "*").split("|") for each in (entry, other)))
    }


def _share_a_tool(names: list[str], others: list[str]) -> bool:
    return bool({"*", ".*"} & {*names, *others} or set(names) & set(others))


def section(settings: dict[str, Any], *names: str) -> dict[str, Any]:
    """The table at this path, or an empty one."""
    for name in names:
        found = settings.get(name)
        settings = found if isinstance(found, dict) else {}
    return settings


def text_of(path: Path) -> str:
    return read_text(path) if path.exists() else ""


def read_settings(path: Path) -> dict[str, Any]:
    try:
        # Codex takes TOML 1.1, which tomllib does not.
        return tomlkit.parse(text_of(path)).unwrap() if path.suffix == ".toml" else parse(text_of(path))
    except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
        raise SetupError(f"{path} cannot be read: {error}. Correct it, and try again.") from None


def _objects(items: object) -> list[tuple[int, dict[str, Any]]]:
    numbered = enumerate(items) if isinstance(items, list) else ()
    return [(number, item) for number, item in numbered if isinstance(item, dict)]


# Codex skips a hook, and runs the call, unless the user's config.toml holds a hash of that hook.


def trust_file() -> Path:
    return LAYOUTS["codex"].user_folder().resolve() / "config.toml"


def trust_key(path: Path, entry: InstalledHook) -> str:
    return ":".join(map(str, [path.parent.resolve() / path.name, _event_label(entry), *entry.position]))


def trust_hash(entry: InstalledHook) -> str:
    """As Codex computes it: of the hook with its defaults filled in, as sorted and compact JSON."""
    handler = {"async": False, "timeout": LAYOUTS["codex"].default_limit, **entry.handler}
    identity = {**entry.group, "event_name": _event_label(entry), "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False, default=str)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def trusts_project(user_settings: dict[str, Any]) -> bool:
    """If not, Codex reads nothing in this project's .codex folder."""
    here = Path.cwd()
    repository = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    levels = (section(user_settings, "projects", str(it)).get("trust_level") for it in (here, repository))
    return next(filter(None, levels), None) == "trusted"


def _event_label(entry: InstalledHook) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", entry.event).lower()
