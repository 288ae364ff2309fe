"""`hilbot hook install`, and what the doctor finds in agents' settings."""

import json
import subprocess
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from hilbot import HilbotError
from hilbot.cli import app
from hilbot.hook.agent_settings import entries_in, read_settings
from hilbot.hook.agents import AGENTS
from hilbot.hook.inspection import inspect_hooks
from tests.harness import ServerInThread, hilbot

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
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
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
        ("gemini", "{}", ["--only-prompts"], "prompts"),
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
        ("claude", '.json"', '.json >/dev/null"', "hide a denial"),
        ("claude", "{", '{"disableAllHooks": true,', "turns all hooks off"),
        ("claude", "PreToolUse", "PreTooluse", "Nothing is asked"),
        ("claude", "--timeout", "--timeot", "wrong option"),
        ("claude", "}", "", "cannot be read"),
        ("codex", "timeout 9m", "timeout 8m", "not trusted"),
        ("codex", "--agent codex", "--agent claude", "--agent claude"),
        ("codex", "trusted_hash", "enabled = false\ntrusted_hash", "turned off"),
        ("gemini", ": 600000", ": 600", "stops waiting"),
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


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["--user"], []),
        (["--user"], ["--matcher", "Bash"]),
        (["--matcher", "Bash|Edit"], ["--user", "--matcher", "Edit"]),
    ],
)
def test_a_second_hook_for_the_same_calls_is_refused(agent, first, second):
    def files():
        return {path: path.read_bytes() for path in Path.home().rglob("*") if path.is_file()}

    install(agent, *first)
    before = files()

    with pytest.raises(
        HilbotError, match="twice.* without --user" if "--user" in second else "twice.* with --user"
    ):
        install(agent, *second)

    assert files() == before


def test_hooks_for_other_tools_may_share_a_project():
    install("claude", "--user", "--matcher", "Bash")
    install("claude", "--matcher", "Edit|Write")

    assert verdicts("claude") == ["ok", "ok"]


def test_two_hooks_that_are_there_already_are_warned_of_and_can_be_repaired():
    install("claude", "--user")
    text = settings_of("claude").read_text()
    settings_of("claude").unlink()
    install("claude")
    settings_of("claude", text)

    result = install("claude", "--editable")

    assert result.exit_code == 0 and "asks twice" in result.stderr
    assert verdicts("claude") == ["ok", "ok", "warn"]


async def test_the_doctor_fails_for_it(slack):
    settings_of("gemini", json.dumps({"hooks": {"BeforeTool": [{"hooks": [{"command": "hilbot hook"}]}]}}))

    code, out, _ = await hilbot("doctor")

    assert code == 2 and "FAIL Hook" in out and out.count("FAIL") == 1


async def test_the_doctor_tries_the_token_that_the_hook_saved(slack, monkeypatch):
    with ServerInThread() as server:
        monkeypatch.setenv("HILBOT_URL", server.url)
        monkeypatch.setenv("HILBOT_TOKEN", token := server.token("laptop"))
        assert (await hilbot("hook", "install"))[0] == 0
        for name in ("HILBOT_URL", "HILBOT_TOKEN", "HILBOT_CHANNEL", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"):
            monkeypatch.delenv(name)

        code, out, _ = await hilbot("doctor")
        assert code == 0 and "someone can approve the commands of Claude Code" in out

        [record] = Path.home().glob(".config/hilbot/hook-*.json")
        record.write_text(record.read_text().replace(token, "stale"))
        monkeypatch.setenv("HILBOT_URL", server.url)
        monkeypatch.setenv("HILBOT_TOKEN", token)

        code, out, _ = await hilbot("doctor")
        assert code == 2 and "takes the token" in out and f"has its settings in {record}" in out


def test_help_shows_no_value_for_a_flag():
    out = CliRunner().invoke(app, ["hook", "install", "--help"]).stdout

    assert "--only-prompts" in out and "bool" not in out


async def test_an_agents_token_is_told_where_an_operators_command_works(monkeypatch):
    for name in ("HILBOT_DATABASE_URL", "SLACK_BOT_TOKEN", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HILBOT_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("HILBOT_TOKEN", "unused")

    code, _, err = await hilbot("runs")

    assert code == 2 and "agent's token" in err and "where `hilbot serve` runs" in err


def test_the_installed_command_blocks_when_hilbot_is_gone():
    install("gemini")
    command = next(entries_in(read_settings(Path(FILES["gemini"])))).handler["command"]

    done = subprocess.run(f"/gone{command}", shell=True, capture_output=True)

    assert done.returncode == 2 and b"did not run" in done.stderr


@pytest.mark.parametrize(
    ("agent", "text"),
    [
        ("gemini", '{"hooks": { /* mine */ }}'),
        (
            "gemini",
            '{"hooks": {"BeforeTool": [ // mine\r\n{"hooks": []} // a, b\r\n], /* too */ "X": []}}\r\n',
        ),
        ("codex", '# mine\r\ntui = {\r\n  theme = "\\e",\r\n}\r\n'),
    ],
)
def test_what_the_agent_accepts_is_kept(agent, text):
    path = settings_of(agent, text)

    assert install(agent, "--user").exit_code == 0 and verdicts(agent) == ["ok"]

    written = path.read_bytes().decode()
    assert all(comment in written for comment in ("mine", "a, b", "too", "\\e") if comment in text)
    assert written.count("\r\n") == (written.count("\n") if "\r" in text else 0)


def test_codexs_hooks_json_is_used_if_it_is_there():
    (path := settings_of("codex", "").with_name("hooks.json")).write_text("{}")

    install("codex", "--user")

    assert len(list(entries_in(read_settings(path)))) == 2 and verdicts("codex") == ["ok"]
    assert list(read_settings(settings_of("codex"))["hooks"]) == ["state"]


@pytest.mark.parametrize("others", [True, False])
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_hook_moves_to_prompts_and_back_with_its_options(agent, others):
    path = settings_of(agent, OTHERS[agent] if others else "")
    install(agent, "--user", "--approver", "UBOB")

    for words, event in [
        (["--only-prompts"], "PermissionRequest"),
        ([], "PermissionRequest"),
        (["--every-call"], "PreToolUse"),
    ]:
        install(agent, "--user", *words)
        [guard] = [it for it in entries_in(read_settings(path)) if not it.event.startswith("Post")]
        assert (guard.event, guard.options.approvers, verdicts(agent)) == (event, ("UBOB",), ["ok"])
    assert ("lint" in path.read_text()) == others


def test_settings_are_recorded_outside_the_project_and_outlast_a_repair(monkeypatch):
    for name in ("HILBOT_ENV_FILE", "HILBOT_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    Path(".env").write_text("HILBOT_URL=http://127.0.0.1:1\nHILBOT_TOKEN=t\nSLACK_APP_TOKEN=x\nOTHER=y")
    install("gemini")
    Path(".env").unlink()
    install("gemini")

    [record] = {Path(it.options.settings) for it in entries_in(read_settings(Path(FILES["gemini"])))}

    assert json.loads(record.read_text()) == {"HILBOT_URL": "http://127.0.0.1:1", "HILBOT_TOKEN": "t"}
    assert Path.cwd() not in record.parents and record.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("agent", "name", "text", "words"),
    [
        (
            "claude",
            "settings.local.json",
            '{"permissions": {"ask": ["Bash(git push *)"]}}',
            "Bash(git push *)",
        ),
        ("codex", "rules/my.rules", 'prefix_rule(pattern = ["gh"], decision = "prompt")', "my.rules"),
        ("gemini", "policies/my.toml", '[[rule]]\ndecision = "ask_user"', "my.toml"),
    ],
)
def test_the_agents_own_ask_rules_are_named(agent, name, text, words):
    (path := settings_of(agent).parent / name).parent.mkdir(parents=True)
    path.write_text(text)

    result = install(agent, "--user")

    assert result.exit_code == 0 and words in result.stderr and verdicts(agent) == ["ok", "warn"]


def test_windows_is_refused_where_the_hook_would_fail_open(monkeypatch):
    monkeypatch.setattr("hilbot.hook.install.sys", SimpleNamespace(platform="win32"))

    with pytest.raises(HilbotError, match="WSL"):
        install("gemini")
