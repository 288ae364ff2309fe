"""The prefixes that a shell command may be loosened to. Each must say what would run."""

import re

from ..policy.shell import WRAPPERS, ShellLine, Words, program

SHELL_ARGUMENTS = ("command", "cmd")

_MOST_WORDS = 6
_LONGEST = 55  # So that Slack shows an option whole.
_BARE_WORD = re.compile(r"[A-Za-z0-9_@%+=:,./-]+")
# These run whatever their next word names.
_LAUNCHERS = frozenset(
    "python pypy py node nodejs ruby perl php lua rscript java osascript pwsh powershell cmd awk gawk "  # noqa: SIM905
    "sed npx pnpx bunx uvx tsx ts-node xcrun caffeinate unshare nsenter taskset chrt gosu pkexec "
    "tmux screen gdb valgrind".split()
)
# These do too, by some subcommand or option, so a prefix must go as far as the subcommand.
_CONTAINER_TOOLS = frozenset({"docker", "docker-compose", "podman", "kubectl", "oc"})
_TOOLS = _CONTAINER_TOOLS | frozenset(
    "git uv poetry pipenv pipx pdm hatch conda mamba micromamba pixi npm pnpm yarn bun deno bundle "  # noqa: SIM905
    "cargo rustup go mise asdf direnv nix".split()
)
_RUNS = frozenset({"run", "exec", "x", "dlx", "eval", "foreach", "shell"})
_GROUPS = frozenset({"compose", "container", "tool", "submodule", "bisect"})  # Of more subcommands.


def plain_commands(command: object) -> list[Words] | None:
    """None also without the `rules` extra, which leaves a grant only the exact command."""
    try:
        return ShellLine(command).plain
    except ImportError:
        return None


def prefixes_of(command: object) -> list[Words]:
    """Narrowest first. Only one plain command has any."""
    commands = plain_commands(command)
    if commands is None or len(commands) != 1:
        return []
    starts = (commands[0][:length] for length in range(min(len(commands[0]), _MOST_WORDS), 0, -1))
    return [words for words in starts if _reads_plainly(words) and _says_what_runs(words)]


def starts_with(command: object, prefix: Words) -> bool:
    commands = plain_commands(command)
    return commands is not None and all(words[: len(prefix)] == prefix for words in commands)


def _reads_plainly(words: Words) -> bool:
    return len(" ".join(words)) <= _LONGEST and words[-1] != "--" and all(map(_BARE_WORD.fullmatch, words))


def _says_what_runs(words: Words) -> bool:
    if not words or words[0].startswith("-") or program(words[0]) in WRAPPERS:
        return False
    name, rest = re.sub(r"[\d.]*(\.exe)?$", "", program(words[0])), words[1:]
    if name in _LAUNCHERS:
        return _says_what_runs(rest[1:] if rest[:1] == ("-m",) else rest)
    if name not in _TOOLS:
        return True
    if rest and rest[0] in _GROUPS:
        rest = rest[1:]
    if rest and rest[0] in _RUNS:
        return name not in _CONTAINER_TOOLS and _says_what_runs(rest[1:])
    return bool(rest) and not rest[0].startswith("-")
