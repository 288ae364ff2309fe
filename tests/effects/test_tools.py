"""The effects of the agents' own tools."""

import subprocess
import sys

import pytest

from hilbot.effects.tools import judge


def patch(*headers):
    return {"command": "\n".join(["*** Begin Patch", *headers, "+x", "*** End Patch"])}


def edits_of(path):
    return [
        ("Edit", {"file_path": path, "old_string": "a", "new_string": "b"}),
        ("write_file", {"file_path": path, "content": "", "wait_for_previous": True}),
        ("apply_patch", patch("*** Add File: a.py", f"*** Update File: {path}")),
    ]


@pytest.mark.parametrize("path", ["src/app.py", "new/file.ts", ".gitignore", ".claude/worktrees/a/app.py"])
def test_an_ordinary_edit_is_the_same_for_each_agent(machine, path):
    for tool, arguments in edits_of(path) + edits_of(str(machine.root / path)):
        assert machine.judge(tool, arguments).effects == {"edit"}


@pytest.mark.parametrize(
    "path",
    [
        *(
            "hilbot.toml",
            "HILBOT.toml",
            ".gemini/settings.json",
            ".claude/settings.json",
            ".codex/config.toml",
        ),
        *(".github/workflows/ci.yml", ".git/hooks/pre-commit", ".mcp.json", "AGENTS.md", ".env", "~/bin/git"),
        *("../x", "out/x", "out/../x", "api/settings.txt", "%2egit/config", "a\0", "rules.toml", "bin/git"),
    ],
)
def test_no_edit_reaches_settings_secrets_or_other_folders(machine, path, monkeypatch):
    monkeypatch.setenv("PATH", str(machine.root / "bin"))

    for tool, arguments in edits_of(path):
        assert "other" in machine.judge(tool, arguments, protected=[str(machine.root / "rules.toml")]).effects


CALLS = {
    "read": [
        *((tool, {"file_path": ".github/ci.yml"}) for tool in ("Read", "read_file")),
        *(("view_image", {"path": "a.png"}), ("list_directory", {"dir_path": "src"})),
        *(("Glob", {"pattern": "src/**/*.{ts,py}"}), ("Grep", {"pattern": "KEY", "-n": True})),
        *(("Grep", {"pattern": "KEY", "glob": "*.{ts,py}"}), ("grep_search", {"pattern": "KEY"})),
        ("run_shell_command", {"command": "cat ../README.md", "dir_path": "src"}),
        ("Monitor", {"command": "ls", "description": "", "timeout_ms": 1}),
    ],
    "plan": [
        *((tool, {}) for tool in ("TodoWrite", "Agent", "ToolSearch", "update_plan", "write_todos")),
        ("Write", {"file_path": "~/.claude/plans/a.md", "content": ""}),
    ],
    "web": [
        *(("WebSearch", {"query": "a"}), ("WebFetch", {"url": "https://example.com/a", "prompt": ""})),
        ("web_fetch", {"prompt": "Sum up https://example.com"}),
    ],
    "other": [
        *(("Read", {"file_path": path}) for path in ("~/Library/Keychains/login.keychain-db", "/home/b/x")),
        *(("Read", {"file_path": path}) for path in (".env", ".env ", 7, "~/.claude/plans/../../a.md")),
        *(("Glob", {"pattern": pattern}) for pattern in ("/etc/*", "../*", "*/../../*", "{/etc,a}/*", "~/*")),
        *(("Grep", {"pattern": "KEY", "glob": glob}) for glob in (".env", "*.py,.e*", "*.py .e[n]v", "**/*")),
        *(("Grep", {"pattern": "KEY", "path": ".env"}), ("grep_search", {"pattern": "a", "no_ignore": True})),
        *(("apply_patch", patch(header)) for header in (" *** Delete File: a", "*** Move to: b", "*** Frob")),
        *(("apply_patch", {"command": "ls"}), ("replace", {"file_path": "ci.yml"}), ("Write", {})),
        *(("WebFetch", {"url": url}) for url in ("file:///x", "http://localhost/", "https://a.internal/")),
        *(("Bash", {"command": "ls", name: True}) for name in ("dangerouslyDisableSandbox", "env")),
        *(("Bash", {"command": ["ls"]}), ("Bash", "ls"), ("PowerShell", {"command": "ls"})),
        *(("ExitPlanMode", {}), ("mcp__a__Read", {}), ("Agent", {"isolation": "remote"})),
    ],
}


@pytest.mark.parametrize(
    ("effect", "call"), [(e, call) for e, calls in CALLS.items() for call in calls], ids=str
)
def test_a_tool_has_its_effect(machine, effect, call):
    assert machine.judge(*call).effects == {effect}


def test_a_home_folder_or_the_root_is_no_project(machine):
    for root in (None, "/", "/home/b", *map(str, (machine.home, machine.home.parent, machine.home / ".aws"))):
        judgement = judge("Read", {"file_path": "config"}, root or "/srv", root, home=str(machine.home))
        assert judgement.findings == (("other", "there is no project folder"),)


def test_judging_loads_nothing_slow():
    code = (
        "import sys; from hilbot.effects import prefixes, tools;"
        "assert tools.judge('Bash', {'command': 'ls | wc'}, '/srv/a', '/srv/a').effects == {'read'};"
        "assert not {'pydantic', 'tree_sitter', 'subprocess', 'asyncio'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
