"""Putting the hook into an agent's settings, and losing nothing that is there."""

import hashlib
import json
import math
import os
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from ..core.durations import read_duration
from ..core.errors import SetupError
from ..environment import trimmed, variables
from ..settings import Settings
from . import agent_settings
from .agent_settings import (
    FALLBACK,
    LAYOUTS,
    MARGIN_SECONDS,
    NOT_ON_WINDOWS,
    InstalledHook,
    entries_in,
    read_settings,
    text_of,
)
from .agents import Agent
from .options import Options

_TIMEOUT = "9m"
_PROMPT = "PermissionRequest"
_FOR_A_SERVER = ("HILBOT_URL", "HILBOT_TOKEN", "HILBOT_CHANNEL", "HILBOT_CONFIG", "HILBOT_ENV_FILE")
# Without -P, a json.py that the agent wrote in the project's folder would be imported.
_PROGRAM = shlex.join([sys.executable, "-P", "-m", "hilbot"])


def install(
    agent: Agent, given: Options, *, matcher: str | None, for_user: bool, only_prompts: bool | None = None
) -> list[Path]:
    """Add the hook, or repair the one that is there. Returns the files that changed."""
    if sys.platform == "win32" and agent.name != "claude":
        raise SetupError(NOT_ON_WINDOWS.format(agent.title))
    if only_prompts and _PROMPT not in agent.before_events:
        raise SetupError(f"{agent.title} lets no hook answer its prompts. Leave out --only-prompts.")
    layout = LAYOUTS[agent.name]
    folder = layout.user_folder() if for_user else Path.cwd() / layout.folder
    files = {(folder / name).absolute(): read_settings(folder / name) for name in layout.files}
    places = [path for path in files if any(entries_in(files[path], agent))]
    places += [path for path in files if path.name == "hooks.json" and path.exists()]
    path = [*places, *files][0]
    wanted, record = {path: files[path]}, _record_for(path, agent)
    if only_prompts is not None:
        _move_guards(wanted[path], path, agent, _PROMPT if only_prompts else agent.before_events[0])
    _add_hooks(wanted[path], path, agent, given._replace(settings=str(record)), matcher, only_prompts)
    _refuse_a_second_hook(agent, path, wanted[path], for_user)
    if agent.name == "codex":
        trust_file = agent_settings.trust_file()
        is_same = trust_file.resolve() == path.resolve()
        user = wanted[path] if is_same else wanted.setdefault(trust_file, read_settings(trust_file))
        for entry in list(entries_in(wanted[path], agent)):
            state = _table(user, trust_file, "hooks", "state", agent_settings.trust_key(path, entry))
            state["trusted_hash"] = agent_settings.trust_hash(entry)
    # Every text is made before any is written, so that a refusal leaves all as it was.
    texts = {file: _text_with(file, new) for file, new in wanted.items() if new != read_settings(file)}
    recorded = json.dumps(_settings_to_record(record), indent=2, sort_keys=True) + "\n"
    if recorded != text_of(record):
        texts = {record: recorded} | texts
    for file, text in texts.items():
        _write(file, text, 0o600 if file == record else 0o666)
    return list(texts)


def _refuse_a_second_hook(agent: Agent, path: Path, wanted: dict[str, Any], for_user: bool) -> None:
    """Agents run the user's hooks and the project's. A pair that is there already may still be repaired."""
    files = {}
    for other in LAYOUTS[agent.name].paths():
        with suppress(SetupError):  # Inspecting the hooks reports it.
            files[other.absolute()] = read_settings(other)
    added = agent_settings.doubles(agent, files | {path: wanted}) - agent_settings.doubles(agent, files)
    if others := {other for pair in added for other in pair} - {path}:
        flag = "without --user" if for_user else "with --user"
        raise SetupError(
            f"Nothing was installed, as the hook in {min(others)} takes these calls already, and a second "
            f"would ask about each twice. To change that hook, run this command {flag}. To replace it, "
            "remove it from that file first."
        )


def _record_for(path: Path, agent: Agent) -> Path:
    """Outside any project, so that an agent's edits do not reach it."""
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "hilbot")
    return folder / f"hook-{agent.name}-{hashlib.sha256(bytes(path.parent)).hexdigest()[:8]}.json"


def _settings_to_record(record: Path) -> dict[str, str]:
    """Those in force here. The hook reads no .env, and some agents hide variables from their hooks."""
    named = os.environ.get("HILBOT_ENV_FILE", os.devnull)
    env_file, here = Path(named).resolve(), Path.cwd().resolve()
    is_apart = named not in ("", os.devnull) and (
        here == Path.home().resolve() or here not in env_file.parents
    )
    given = os.environ if is_apart else variables()
    found = {name: trimmed(it) for name in map(str.upper, Settings.model_fields) if (it := given.get(name))}
    if is_apart:
        found["HILBOT_ENV_FILE"] = str(env_file)
    if not found.keys() & {"HILBOT_URL", "SLACK_BOT_TOKEN", "HILBOT_ENV_FILE"}:  # A repair from a bare shell.
        found = read_settings(record) | found
    rules = found.get("HILBOT_CONFIG") or variables().get("HILBOT_CONFIG")
    if rules or Path("hilbot.toml").exists():
        found["HILBOT_CONFIG"] = os.path.abspath(rules or "hilbot.toml")
    if "HILBOT_URL" in found:  # Slack's tokens and the database are then the server's business.
        return {name: value for name, value in found.items() if name in _FOR_A_SERVER}
    return found


def _move_guards(settings: dict[str, Any], path: Path, agent: Agent, event: str) -> None:
    """Their options go with them. Only a last group is removed, as Codex trusts hooks by their places."""
    hooks, guards = _table(settings, path, "hooks"), list(entries_in(settings, agent))
    is_there = any(entry.event == event for entry in guards)
    for entry in guards:
        if entry.event in agent.before_events and entry.event != event:
            entry.group["hooks"].remove(entry.handler)
            if not is_there:
                _groups(hooks, path, event).append(entry.group | {"hooks": [entry.handler]})
            if not entry.group["hooks"] and hooks[entry.event][-1] is entry.group:
                hooks[entry.event].pop()
            if not hooks[entry.event]:
                del hooks[entry.event]


def _groups(hooks: dict[str, Any], path: Path, event: str) -> list[Any]:
    if not isinstance(groups := hooks.setdefault(event, []), list):
        raise SetupError(f"In {path}, hooks.{event} is not a list. Correct it, and try again.")
    return groups


def _add_hooks(
    settings: dict[str, Any],
    path: Path,
    agent: Agent,
    given: Options,
    matcher: str | None,
    only_prompts: bool | None,
) -> None:
    hooks, found = _table(settings, path, "hooks"), list(entries_in(settings, agent))
    guard = next((entry for entry in found if entry.event in agent.before_events), None)
    missing = [event for event in agent.after_events if all(entry.event != event for entry in found)]
    for event in missing if guard else [_PROMPT if only_prompts else agent.before_events[0], *missing]:
        # The after-call hook must reach the same server, so it starts as the guard does.
        command = f"{guard.command['program'] if guard else _PROGRAM} hook"
        _groups(hooks, path, event).append({"hooks": [{"type": "command", "command": command}]})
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
    options = present._replace(agent=agent.name, settings=given.settings)
    guards = entry.event in agent.before_events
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
            written = tomlkit.parse(text).unwrap()
        else:
            text = agent_settings.with_changes(text_of(path), settings)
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
    else:
        for _ in old[len(new) :]:
            del document[len(new)]
    for place, value in new.items() if isinstance(new, dict) else enumerate(new):
        if isinstance(new, list) and place >= len(old):
            document.append(value)
        elif isinstance(new, dict) and place not in old:
            document[place] = value
        elif old[place] != value and isinstance(value, dict | list):
            _update(document[place], old[place], value)
        elif old[place] != value:
            document[place] = value


def _write(path: Path, text: str, mode_if_new: int) -> None:
    target = path.resolve()  # A link into a folder of dotfiles stays a link.
    draft = target.with_name(f"{target.name}.hilbot-{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode_if_new)
        if target.exists():
            shutil.copymode(target, draft)
        has_crlf = target.exists() and b"\r\n" in target.read_bytes()
        draft.write_text(text, encoding="utf-8", newline="\r\n" if has_crlf else "\n")
        draft.replace(target)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
