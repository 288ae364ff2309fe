"""Putting the hook into an agent's settings, and losing nothing that is there."""

import math
import os
import shlex
import shutil
import sys
import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from ..core.durations import read_duration
from ..core.errors import SetupError
from . import agent_settings
from .agent_settings import (
    FALLBACK,
    LAYOUTS,
    MARGIN_SECONDS,
    InstalledHook,
    entries_in,
    read_settings,
    text_of,
)
from .agents import Agent
from .options import Options

_TIMEOUT = "9m"
# Without -P, a json.py that the agent wrote in the project's folder would be imported.
_PROGRAM = shlex.join([sys.executable, "-P", "-m", "hilbot"])


def install(agent: Agent, given: Options, *, matcher: str | None, for_user: bool) -> list[Path]:
    """Add the hook, or repair the one that is there. Returns the files that changed."""
    layout = LAYOUTS[agent.name]
    folder = layout.user_folder() if for_user else Path.cwd() / layout.folder
    files = {(folder / name).absolute(): read_settings(folder / name) for name in layout.files}
    path = next((path for path in files if any(entries_in(files[path], agent))), next(iter(files)))
    wanted = {path: files[path]}
    _add_hooks(wanted[path], path, agent, given, matcher)
    if agent.name == "codex":
        trust_file = agent_settings.trust_file()
        is_same = trust_file.resolve() == path.resolve()
        user = wanted[path] if is_same else wanted.setdefault(trust_file, read_settings(trust_file))
        for entry in list(entries_in(wanted[path], agent)):
            state = _table(user, trust_file, "hooks", "state", agent_settings.trust_key(path, entry))
            state["trusted_hash"] = agent_settings.trust_hash(entry)
    # Every text is made before any is written, so that a refusal leaves all as it was.
    texts = {file: _text_with(file, new) for file, new in wanted.items() if new != read_settings(file)}
    for file, text in texts.items():
        _write(file, text)
    return list(texts)


def _add_hooks(
    settings: dict[str, Any], path: Path, agent: Agent, given: Options, matcher: str | None
) -> None:
    hooks, found = _table(settings, path, "hooks"), list(entries_in(settings, agent))
    guard = next((entry for entry in found if entry.event in agent.before_events), None)
    missing = [event for event in agent.after_events if all(entry.event != event for entry in found)]
    for event in missing if guard else [agent.before_events[0], *missing]:
        if not isinstance(hooks.setdefault(event, []), list):
            raise SetupError(f"In {path}, hooks.{event} is not a list. Correct it, and try again.")
        # The after-call hook must reach the same server, so it starts as the guard does.
        command = f"{guard.command['program'] if guard else _PROGRAM} hook"
        hooks[event].append({"hooks": [{"type": "command", "command": command}]})
    for entry in list(entries_in(settings, agent)):
        _repair(entry, path, agent, given)
        if matcher is not None and entry.group.get("matcher") != matcher:
            if len(entry.group["hooks"]) > 1:
                raise SetupError(
                    f"In {path}, other {entry.event} hooks share hilbot's matcher. Edit it there."
                )
            entry.group["matcher"] = matcher


def _repair(entry: InstalledHook, path: Path, agent: Agent, given: Options) -> None:
    """Options that the entry has stay, unless they are given again."""
    if (present := entry.options) is None:
        raise SetupError(
            f"In {path}, `hilbot hook{entry.command['options']}` has a wrong option. Correct it."
        )
    options, guards = present._replace(agent=agent.name), entry.event in agent.before_events
    limit, rest = 2.0 * MARGIN_SECONDS, entry.command["rest"].strip()
    if guards:
        changes = {name: it for name, it in given._asdict().items() if it != Options._field_defaults[name]}
        options = options._replace(timeout=options.timeout or _TIMEOUT)._replace(**changes)
        limit += read_duration(options.timeout or _TIMEOUT, "--timeout")
        if agent.name == "claude":
            entry.handler["onFailure"] = "block"
        # Only a redirection is kept. `|| true` and the like would let the call through.
        rest = rest.partition("||")[0].strip()
        rest = rest if agent.name == "claude" else f"{rest} {FALLBACK}".strip()
        entry.handler.pop("async", None)
    program = entry.assignments + _PROGRAM if entry.missing_program else entry.command["program"]
    is_as_written = options == present  # Quoting it anew would stop a variable in it from expanding.
    words = entry.command["options"].strip() if is_as_written else _join(options)
    entry.handler["command"] = f"{program} hook {words} {rest}".strip()
    entry.handler["timeout"] = math.ceil(limit) * LAYOUTS[agent.name].ticks_a_second


def _join(options: Options) -> str:
    return " ".join(f'"{word}"' if word.startswith("$") else shlex.quote(word) for word in options.words())


def _table(settings: dict[str, Any], path: Path, *names: str) -> dict[str, Any]:
    for name in names:
        settings = settings.setdefault(name, {})
        if not isinstance(settings, dict):
            raise SetupError(f"In {path}, {name} is not a table of settings. Correct it, and try again.")
    return settings


def _text_with(path: Path, settings: dict[str, Any]) -> str:
    try:
        if path.suffix == ".toml":
            document = tomlkit.parse(text_of(path))
            _update(document, read_settings(path), settings)
            text = tomlkit.dumps(document)
            written = tomllib.loads(text)
        else:
            text = agent_settings.with_member(text_of(path), "hooks", settings["hooks"])
            written = agent_settings.parse(text)
        if written != settings:
            raise ValueError("its layout would not survive the change")
    except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
        raise SetupError(f"{path} was left as it is, as {error}. Change that, and try again.") from None
    return text


def _update(document: Any, old: Any, new: Any) -> None:
    """Touch only what differs, so that comments and order stay."""
    if isinstance(new, dict):
        for name in old.keys() - new.keys():
            del document[name]
    for place, value in new.items() if isinstance(new, dict) else enumerate(new):
        if isinstance(new, list) and place >= len(old):
            document.append(value)
        elif isinstance(new, dict) and place not in old:
            document[place] = value
        elif old[place] != value and isinstance(value, dict | list):
            _update(document[place], old[place], value)
        elif old[place] != value:
            document[place] = value


def _write(path: Path, text: str) -> None:
    target = path.resolve()  # A link into a folder of dotfiles stays a link.
    draft = target.with_name(f"{target.name}.hilbot-{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        draft.write_text(text, encoding="utf-8")
        draft.replace(target)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
