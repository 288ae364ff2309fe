"""The prefixes that a shell command may be loosened to. Each must say what would run."""

import re

from .shell import WRAPPERS, ShellLine, Words, program

_MOST_WORDS = 6
_LONGEST = 55  # So that Slack shows an option whole.
_BARE_WORD = re.compile(r"[A-Za-z0-9_@%+=:,./-]+")
# These run whatever their next word names.
_LAUNCHERS = frozenset(
    "python pypy py node nodejs ruby perl php lua rscript java osascript pwsh powershell cmd awk gawk "  # noqa: SIM905
    "sed npx pnpx bunx uvx tsx ts-node xcrun caffeinate unshare nsenter taskset chrt gosu pkexec "
    "tmux screen gdb valgrind xvfb-run cross-env".split()
)
# These do too, by some subcommand or option, so a prefix must go as far as the subcommand.
# The first set take a container, a toolchain or a folder before the command that they run.
_RUN_ELSEWHERE = frozenset(
    {"docker", "docker-compose", "podman", "kubectl", "oc", "rustup", "mise", "direnv", "nix"}
)
_TOOLS = _RUN_ELSEWHERE | frozenset(
    "git uv poetry pipenv pipx pdm hatch conda mamba micromamba pixi npm pnpm yarn bun deno bundle "  # noqa: SIM905
    "cargo go asdf dotenv pip coverage".split()
)
_RUNS = frozenset({"run", "run-script", "task", "exec", "x", "dlx"})
_GROUPS = frozenset({"compose", "container", "image", "tool", "submodule", "pip", "mod"})  # Of subcommands.
# The subcommands that are known to name their own work. Any other may be one more way to run anything.
_SUBCOMMANDS = frozenset(
    "add apply audit bench blame branch build check checkout cherry-pick ci clean clippy clone commit "  # noqa: SIM905
    "compile coverage delete describe dev diff doc down download fetch fmt format freeze generate get grep "
    "images info init inspect install lint list lock log logs ls ls-files merge mv outdated pack ps publish "
    "pull push rebase remote remove reset restart restore rev-parse revert rm rollout scale show start stash "
    "status stop switch sync tag test tidy top tree typecheck uninstall up update upgrade version vet view "
    "why worktree".split()
)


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
    if not words or words[0].startswith("-") or "=" in words[0] or program(words[0]) in WRAPPERS:
        return False
    name, rest = re.sub(r"[\d.]*(\.exe)?$", "", program(words[0])), words[1:]
    if name in _LAUNCHERS:
        return _says_what_runs(rest[1:] if rest[:1] == ("-m",) else rest)
    if name not in _TOOLS:
        return True
    if name == "yarn" and rest[:1] == ("workspace",):
        rest = rest[2:]
    elif rest and (rest[0] in _GROUPS or (name == "cargo" and rest[0].startswith("+"))):
        rest = rest[1:]
    if rest and rest[0] in _RUNS:
        return name not in _RUN_ELSEWHERE and _says_what_runs(rest[1:])
    return bool(rest) and rest[0].partition(":")[0] in _SUBCOMMANDS
