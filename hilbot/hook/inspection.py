"""Finding the ways in which an installed hook would let a call through unasked."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.durations import parse_duration
from ..core.errors import SetupError
from . import agent_settings
from .agent_settings import (
    LAYOUTS,
    MARGIN_SECONDS,
    NOT_ON_WINDOWS,
    InstalledHook,
    entries_in,
    read_settings,
    section,
)
from .agents import Agent

_BLOCKS_ON_FAILURE = re.compile(r"[^|;]*\|\|\s*\{[^}]*>&2[^}]*\bexit 2\s*;\s*\}\s*")
_KEEPS_THE_REPLY = re.compile(r"\s*(2>>?\s*[^\s&|;]+)?\s*(\|\|\s*(\{[^}]*\bexit 2\s*;\s*\}|exit 2))?\s*")
_RULE_FILES = {"codex": ("rules/*.rules", "prompt"), "gemini": ("policies/*.toml", "ask_user")}


def inspect_hooks(agent: Agent) -> Iterator[tuple[str, str]]:
    """A verdict and a finding for each of the user's and this project's files that has the hook."""
    files: dict[Path, dict[str, Any]] = {}
    for path in LAYOUTS[agent.name].paths():
        try:
            files[path] = read_settings(path)
        except SetupError as error:
            has_hook = path.is_file() and b"hilbot" in _bytes_of(path)
            yield "FAIL" if has_hook else "warn", f"{agent.title} may run none of its hooks. {error}"
    events = {entry.event for settings in files.values() for entry in entries_in(settings)}
    for path, settings in files.items():
        if not (entries := list(entries_in(settings))):
            continue
        problems = [problem for entry in entries for problem in _problems(agent, path, entry, files)]
        if events.isdisjoint(agent.before_events):
            problems.append(f"Nothing is asked, as there is no {agent.before_events[0]} hook.")
        place = f"{agent.title}, in {path}"
        repair = f"`hilbot hook install --agent {agent.name}{' --user' * _is_users(agent, path)}`"
        if problems:
            yield (
                "FAIL",
                f"{place}: {' '.join(dict.fromkeys(problems))} {repair} repairs the hook's own entry.",
            )
        elif not events.issuperset(agent.after_events):
            yield "warn", f"{place}, fails closed, but cannot say how calls end. Run {repair}."
        else:
            yield "ok", f"{place}, fails closed"
    for pair in sorted(agent_settings.doubles(agent, files)):
        places = " and ".join(map(str, dict.fromkeys(pair)))
        yield "warn", f"{agent.title} has two hooks, in {places}, so each call asks twice. Keep one."
    if events and (rules := list(_own_asks(agent, files))):
        named = ", ".join(rules)
        yield (
            "warn",
            f"{agent.title} will still ask, or refuse, after an approval in Slack, because of {named}.",
        )


def _own_asks(agent: Agent, files: dict[Path, dict[str, Any]]) -> Iterator[str]:
    """The agent's own rules that have it prompt, whatever a hook before the call has said."""
    entries = (entry for settings in files.values() for entry in entries_in(settings))
    if any(entry.event == "PermissionRequest" for entry in entries):  # That answers the prompt itself.
        return
    for path, settings in files.items():
        if agent.name == "claude" and isinstance(asks := section(settings, "permissions").get("ask"), list):
            yield from (f"the `ask` rule {rule} in {path}" for rule in asks)
    if agent.name in _RULE_FILES:
        pattern, word = _RULE_FILES[agent.name]
        for folder in dict.fromkeys(path.parent for path in files):
            for path in sorted(folder.glob(pattern)):
                if re.search(rf"""(?m)^[^#\n]*\bdecision\s*=\s*["']{word}["']""".encode(), _bytes_of(path)):
                    yield f"the `{word}` rules in {path}"


def _problems(
    agent: Agent, path: Path, entry: InstalledHook, files: dict[Path, dict[str, Any]]
) -> Iterator[str]:
    options, layout = entry.options, LAYOUTS[agent.name]
    if entry.event not in agent.before_events + agent.after_events:
        yield f"The hook does not take {entry.event}: remove it there."
        return
    if entry.missing_program:
        yield f"{entry.missing_program} is not found."
    if options is None or (wait := parse_duration(options.timeout or agent.default_timeout)) is None:
        yield f"Its {entry.event} command has a wrong option."
        return
    if sys.platform == "win32" and agent.name != "claude":
        yield NOT_ON_WINDOWS.format(agent.title)
    if options.settings and not Path(options.settings).is_file():
        yield f"Its settings, {options.settings}, are gone."
    if options.agent not in (None, agent.name):
        yield f"It has --agent {options.agent}."
    yield from _switched_off(agent, path, entry, files)
    if entry.event in agent.after_events:
        return
    limit = entry.handler.get("timeout", layout.default_limit)
    needed = (wait + MARGIN_SECONDS) * layout.ticks_a_second
    if not isinstance(limit, int | float) or limit < needed:
        yield f"The agent stops waiting too soon: its timeout is {limit}, and must be {needed:.0f} or more."
    if entry.handler.get("async") or entry.handler.get("type") != "command":
        yield 'The agent does not wait for it: it needs the type "command", and no "async".'
    if not _KEEPS_THE_REPLY.fullmatch(entry.command["rest"]):
        yield f"`{entry.command['rest'].strip()}` may hide a denial: remove it."
    if agent.name == "claude" and entry.handler.get("onFailure") != "block":
        yield 'If it cannot start, the call runs, as it lacks "onFailure": "block".'
    if agent.name != "claude" and not _BLOCKS_ON_FAILURE.fullmatch(entry.command["rest"]):
        yield "If it cannot start, the call runs, as nothing then gives a reason and exits with 2."
    if not is_matcher(entry.group.get("matcher", "")):
        yield "Its matcher is no regular expression."


def _switched_off(
    agent: Agent, path: Path, entry: InstalledHook, files: dict[Path, dict[str, Any]]
) -> Iterator[str]:
    def in_force(*names: str) -> Any:
        values = [section(settings, *names[:-1]).get(names[-1]) for settings in files.values()]
        return next((value for value in reversed(values) if value is not None), None)

    switches: dict[str, list[tuple[tuple[str, ...], bool]]] = {
        "claude": [(("disableAllHooks",), True)],
        "codex": [(("features", "hooks"), False), (("features", "codex_hooks"), False)],
        "gemini": [(("hooksConfig", "enabled"), False)],
    }
    for names, off in switches[agent.name]:
        if in_force(*names) is off:
            yield f"{'.'.join(names)} turns all hooks off: remove it."
    name = entry.handler.get("name") or entry.handler["command"]
    disabled = (section(it, "hooksConfig").get("disabled") for it in files.values())
    if any(isinstance(names, list) and name in names for names in disabled):
        yield "hooksConfig.disabled turns it off: remove it there."
    if agent.name == "codex":
        user = files.get(LAYOUTS["codex"].user_folder() / "config.toml", {})
        state = section(user, "hooks", "state", agent_settings.trust_key(path, entry))
        if state.get("trusted_hash") != agent_settings.trust_hash(entry):
            yield f"Codex skips its {entry.event} hook, which is not trusted."
        if state.get("enabled") is False:
            yield f"Its {entry.event} hook is turned off: turn it on with /hooks in Codex."
        if not _is_users(agent, path) and not agent_settings.trusts_project(user):
            yield "Codex does not trust this project, so skips its hooks: trust it, or install with --user."


def is_matcher(matcher: object) -> bool:
    try:
        return isinstance(matcher, str) and bool(matcher == "*" or re.compile(matcher))
    except re.error:
        return False


def _is_users(agent: Agent, path: Path) -> bool:
    return path.parent == LAYOUTS[agent.name].user_folder()


def _bytes_of(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""
