"""`hilbot hook install`, and what the doctor finds in agents' settings."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hilbot import HilbotError
from hilbot.cli import app
from hilbot.hook.agent_settings import entries_in, read_settings
from hilbot.hook.agents import AGENTS
from hilbot.hook.inspection import inspect_hooks
from tests.harness import hilbot

FILES = {"claude": ".claude/settings.json", "codex": ".codex/config.toml", "gemini": ".gemini/settings.json"}
OTHERS = {
    "claude": '{\n\t"model": "é",\n\t"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]}]}\n}',
    "codex": '# Mine\nmodel = "é"  # quick\n\n[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\n'
    'command = "lint"\n\n[tui]\ntheme = "dark"\n',
    "gemini": '// Mine\n{\n  "url": "http://é/*x*/", /* quick */\n  "ui": {"hooks": 1} // last\n}\n',
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def settings_of(agent, text=None):
    path = Path.home() / FILES[agent]
    if text is not None:
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    return path


def install(agent, *words):
    return CliRunner().invoke(app, ["hook", "install", "--agent", agent, *words], catch_exceptions=False)


def verdicts(agent):
    return [verdict for verdict, _ in inspect_hooks(AGENTS[agent])]


@pytest.mark.parametrize("agent", AGENTS)
def test_all_that_was_there_stays_and_a_second_run_changes_nothing(agent):
    path = settings_of(agent, OTHERS[agent])
    path.chmod(0o600)
    before = read_settings(path)

    assert install(agent, "--user", "--channel", "#a b").exit_code == 0

    text, after = path.read_text(), read_settings(path)
    assert all(line in text for line in OTHERS[agent].splitlines() if "hooks" not in line)
    assert before | {"hooks": 0} == after | {"hooks": 0} and path.stat().st_mode & 0o777 == 0o600
    assert all(after["hooks"][event][0] == groups[0] for event, groups in before.get("hooks", {}).items())
    assert verdicts(agent) == ["ok"]
    assert "already" in install(agent, "--user").stdout and path.read_text() == text


def test_a_hook_that_fails_open_is_repaired_and_keeps_its_options():
    handler = {
        "type": "command",
        "command": "A='b c' /gone/hilbot hook --approver UBOB || true",
        "timeout": 5,
    }
    path = settings_of(
        "claude", json.dumps({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [handler]}]}})
    )
    assert verdicts("claude") == ["FAIL"]

    install("claude", "--user", "--timeout", "1h")

    guard, *after = entries_in(read_settings(path))
    assert (guard.options.approvers, guard.group["matcher"], guard.handler["timeout"]) == (
        ("UBOB",),
        "Bash",
        3660,
    )
    assert [entry.assignments for entry in (guard, *after)] == ["A='b c' "] * 3
    assert verdicts("claude") == ["ok"]


@pytest.mark.parametrize(
    ("agent", "text", "words", "cause"),
    [
        ("claude", '{"a": 1,}', [], "cannot be read"),
        ("claude", '{"hooks": []}', [], "hooks is not"),
        ("claude", '{"hooks": {"PreToolUse": {}}}', [], "not a list"),
        ("codex", "a = ", [], "cannot be read"),
        ("gemini", '{"hooks": { /* mine */ }}', [], "comments"),
        ("claude", "{}", ["--timeout", "soon"], "--timeout"),
        ("claude", "{}", ["--matcher", "("], "--matcher"),
    ],
)
def test_what_cannot_be_merged_is_left_alone(agent, text, words, cause):
    path = settings_of(agent, text)

    with pytest.raises(HilbotError, match=cause):
        install(agent, "--user", *words)

    assert path.read_text() == text


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "dotfile").write_text("")
    Path(".claude").mkdir()
    Path(FILES["claude"]).symlink_to(tmp_path / "dotfile")

    install("claude")

    assert "hilbot hook" in (tmp_path / "dotfile").read_text()


def test_codex_must_trust_a_project_too():
    result = install("codex")
    assert result.exit_code == 2 and "does not trust this project" in result.stderr
    assert len(tomllib.loads(settings_of("codex").read_text())["hooks"]["state"]) == 2

    with settings_of("codex").open("a") as file:
        file.write(f'\n[projects."{Path.cwd()}"]\ntrust_level = "trusted"\n')
    assert verdicts("codex") == ["ok"]


@pytest.mark.parametrize(
    ("agent", "old", "new", "finding"),
    [
        ("claude", '"block"', '"allow"', "onFailure"),
        ("claude", '"timeout": 600', '"timeout": 545', "stops waiting"),
        ("claude", '"timeout": 600', '"async": true', "does not wait"),
        ("claude", '9m"', '9m >/dev/null"', "hide a denial"),
        ("claude", "{", '{"disableAllHooks": true,', "turns all hooks off"),
        ("claude", "PreToolUse", "PreTooluse", "Nothing is asked"),
        ("claude", "--timeout", "--timeot", "wrong option"),
        ("claude", "}", "", "cannot be read"),
        ("codex", "9m", "8m", "not trusted"),
        ("codex", "--agent codex", "--agent claude", "--agent claude"),
        ("codex", "trusted_hash", "enabled = false\ntrusted_hash", "turned off"),
        ("gemini", "600000", "600", "stops waiting"),
        ("gemini", "exit 2", "exit 1", "cannot start"),
        ("gemini", "{", '{"hooksConfig": {"enabled": false},', "turns all hooks off"),
    ],
)
def test_a_hook_that_would_fail_open_is_found(agent, old, new, finding):
    install(agent, "--user")
    settings_of(agent, settings_of(agent).read_text().replace(old, new, 1))

    [(verdict, words)] = inspect_hooks(AGENTS[agent])

    assert verdict == "FAIL" and finding in words


@pytest.mark.parametrize("command", ["echo hilbot hook", 'lint && echo "before hilbot hook" >> log'])
def test_a_command_that_only_mentions_the_hook_is_left_alone(command):
    theirs = {"hooks": [{"type": "command", "command": command}]}
    path = settings_of(
        "gemini", json.dumps({"hooks": {"BeforeTool": [theirs]}, "hooksConfig": {"disabled": 5}})
    )

    assert install("gemini", "--user").exit_code == 0

    kept, added = read_settings(path)["hooks"]["BeforeTool"]
    assert kept == theirs and "-m hilbot hook" in added["hooks"][0]["command"]


def test_two_hooks_for_the_same_calls_are_warned_of():
    install("claude", "--user")
    install("claude", "--editable")

    *_, (verdict, words) = inspect_hooks(AGENTS["claude"])

    assert verdict == "warn" and "asks twice" in words


async def test_the_doctor_fails_for_it(slack):
    settings_of("gemini", json.dumps({"hooks": {"BeforeTool": [{"hooks": [{"command": "hilbot hook"}]}]}}))

    code, out, _ = await hilbot("doctor")

    assert code == 2 and "FAIL Hook" in out and out.count("FAIL") == 1


def test_the_installed_command_blocks_when_hilbot_is_gone():
    install("gemini")
    command = next(entries_in(read_settings(Path(FILES["gemini"])))).handler["command"]

    done = subprocess.run(f"/gone{command}", shell=True, capture_output=True)

    assert done.returncode == 2 and b"did not run" in done.stderr
