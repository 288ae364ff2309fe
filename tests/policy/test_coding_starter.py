"""What the starter file for coding agents lets through, by real effects in a real repository."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from hilbot import Policy, SetupError, effects_of
from hilbot.audit.history import call_in
from hilbot.core.actions import ONE_PRESS, Approve, Begin, Terms
from hilbot.core.calls import Call
from hilbot.core.effects import reasons
from hilbot.core.grants import Grant, Offer, is_offered
from hilbot.core.kinds import Approval
from hilbot.core.people import Who
from hilbot.core.request import Request
from hilbot.core.rulings import choose, review_edit
from hilbot.policy_file import read_policy_file
from tests.effects.conftest import Machine

ROOT = Path(__file__).parents[2]
STARTER = (ROOT / "examples/policies/coding-agent.toml").read_text()
ANY_GRANT = STARTER + '[[policy]]\ngrant_for = "1h"\n'


class Agent:
    def __init__(self, machine):
        self.machine, self.rules = machine, STARTER

    def call(self, tool, arguments=None, folder=".", project="."):
        if arguments is None:
            tool, arguments = "Bash", {"command": tool.replace("ROOT", str(self.machine.root))}
        root = self.machine.root
        effects = effects_of(tool, arguments, str(root / folder), str(root / project))
        content = Approval(action=tool, arguments=arguments, effects=effects).for_storage().with_masks()
        return Call(content, "C1", run_id="job")

    def match(self, call):
        return read_policy_file(self.rules).rulebook.match(call)

    def gets(self, *call, grant=None, **place):
        matches = self.match(call := self.call(*call, **place))
        if ruling := choose(matches):
            return ruling.outcome
        policies, names = [r.policy for r in matches.policies], [r.name for r in matches.policies]
        return "granted" if grant and grant.covers(call, policies, names, matches.cover) else "asked"

    def card(self, *call):
        matches = self.match(call := self.call(*call))
        return Request(
            id="r",
            asker="local",
            run_id="job",
            channel="C1",
            thread_id="t",
            number=1,
            content=call.content,
            policies=[rule.policy for rule in matches.policies] or [Policy()],
            policy_names=[rule.name for rule in matches.policies],
            uncovered=matches.uncovered,
            grantable=matches.grantable,
            opened_at=0,
        )

    def grant(self, terms, *call):
        card = self.card(*call)
        assert is_offered(Approve(terms=terms), card)
        return Grant.given("g", card, terms, Who(id="U1", name="ann"), 0, "")


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("machine"))
    machine.write("node_modules/.bin/prettier")
    return machine


@pytest.fixture
def agent(machine, monkeypatch):
    monkeypatch.setenv("HOME", str(machine.home))
    return Agent(machine)


def patch(name):
    return "apply_patch", {"command": f"*** Begin Patch\n*** Add File: {name}\n+$(x\n*** End Patch"}


@pytest.mark.parametrize(
    "line",
    [
        *("cd api && go test ./...", "git -C api status", "pytest 2>&1 | tail", "ls x 2>/dev/null"),
        *("cat ROOT/README.md", "wc -l src/*.py", r'grep "a\|b" src/app.py', "sed -n '1,80p' README.md"),
        *("find . -name '*.py'", "CI=1 npm test", "(source .venv/bin/activate && pytest)"),
        "git commit -m \"$(cat <<'EOF'\nFix it\n\nNo git push --force.\nEOF\n)\"",
        *("git commit -m 'Load credentials late'", "npx prettier --write .", "ruff format src"),
    ],
)
def test_everyday_lines_pass_in_each_shell_tool(agent, line):
    assert agent.gets(line) == "approved"
    assert agent.gets("run_shell_command", agent.call(line).arguments) == "approved"


@pytest.mark.parametrize("tool", ["TodoWrite", "update_plan", "write_todos", "ToolSearch"])
def test_planning_passes(agent, tool):
    assert agent.gets(tool, {}) == "approved"


@pytest.mark.parametrize(
    ("call", "why"),
    [
        (("Bash", {"command": "cat config"}, "../../.aws"), "outside the project"),
        (("Read", {"file_path": "~/Library/Keychains/login.keychain-db"}), "outside the project"),
        (("Read", {"file_path": "/home/other/notes.txt"}), "outside the project"),
        (("grep -r API_KEY .",), "would read `.env`"),
        (("git diff --output=x",), "`--output` writes a file"),
        (("npx prettier --write .claude/settings.json",), "may configure"),
        (("npm run format -- hilbot.toml",), "may configure"),
        (("mcp__db__run", {"command": "ls"}), "not a known tool"),
    ],
)
def test_the_rest_is_asked_with_a_reason_and_no_grant(agent, call, why):
    card = agent.card(*call)
    assert (agent.gets(*call), Offer.of(card)) == ("asked", None)
    assert why in reasons(card.uncovered)


@pytest.mark.parametrize(
    ("line", "other_reason"),
    [
        ("git push", ""),
        ("git status && git push -u origin main", ""),
        ("git push --no-verify", "`--no-verify` skips the project's hooks; "),
        ("git push && frobnicate", "`frobnicate` is not a known program; "),
    ],
)
def test_a_policy_is_the_reason_for_the_command_that_it_names(agent, line, other_reason):
    assert reasons(agent.card(line).uncovered) == f"{other_reason}it falls under the policy “pushes”"


@pytest.mark.parametrize("tool", ["Bash", "Monitor", "PowerShell", "run_shell_command"])
def test_denies_hold_in_each_shell_tool_and_spelling(agent, tool):
    agent.rules += '[[deny]]\ncommand = "rm -rf"\n'
    for line in ("git push --force", "git push origin +main", "rm -Rf x"):
        assert agent.gets(tool, {"command": line}) == "rejected"


def test_one_press_allows_the_projects_edits_in_each_agent(agent):
    root = agent.machine.root
    for first in (
        ("Write", {"file_path": f"{root}/a.py"}),
        patch("a.py"),
        ("write_file", {"file_path": "a"}),
    ):
        card = agent.card(*first)
        assert Offer.of(card).label == "Allow edits for 1h"
        assert not is_offered(Begin("grant"), card) and not is_offered(Approve(terms=Terms(60)), card)
        grant = agent.grant(ONE_PRESS, *first)
        for call in (("Edit", {"file_path": f"{root}/b.py"}), patch("c"), ("mkdir x && pytest > x/log",)):
            assert agent.gets(*call, grant=grant) == "granted"
    for name in ("hilbot.toml", ".gemini/settings.json", ".github/workflows/ci.yml", "~/bin/git", ".env"):
        for call in (("Write", {"file_path": name}), ("write_file", {"file_path": name}), patch(name)):
            assert agent.gets(*call, grant=grant) == "asked"
    for call in (("WebSearch", {"query": "x"}), ("curl example.com > x",), ("rm a.py",)):
        assert agent.gets(*call, grant=grant) == "asked"
        assert not is_offered(Approve(terms=ONE_PRESS), agent.card(*call)) or call[0] == "WebSearch"
    assert agent.gets("Write", {"file_path": "a"}, folder="api", project="api", grant=grant) == "asked"
    assert Offer.of(agent.card("WebSearch", {"query": "x"})).label == "Allow web for 1h"


def test_allows_cover_a_line_between_them_and_a_prefix_takes_only_known_options(agent):
    agent.rules += '[[allow]]\ncommand = ["gh pr view", "git diff", "cat"]\n'
    assert agent.gets("cd api && gh pr view 1 2>&1 | head") == "approved"
    for line in ("git diff --output=x", "gh pr view 1 > x", "cat .env", "gh repo delete"):
        assert agent.gets(line) == "asked"
    assert agent.gets("mcp__db__run", {"command": "cat"}) == "asked"


def test_a_policy_for_an_effect_beats_an_allow_and_a_deny_matches_any_effect(agent):
    agent.rules += '[[policy]]\neffect = "commit"\napprovers = ["U1"]\n[[deny]]\neffect = "web"\n'
    assert agent.gets("ls && git commit -m x") == "asked"
    assert agent.gets("WebSearch", {"query": "x"}) == "rejected"
    assert agent.gets("touch a && git commit -m x", grant=agent.grant(ONE_PRESS, "touch a")) == "asked"
    assert choose(agent.match(Call(Approval(action="refund")))) is None


def test_an_edited_call_meets_every_rule_for_an_effect(agent):
    agent.rules += '[[policy]]\nname = "odd"\neffect = "other"\nquorum = 2\n[[deny]]\neffect = "web"\n'
    card = agent.card("touch a")
    review = review_edit(card, agent.match(Call.of(card, {"command": "curl example.com"})))
    assert "odd" in review.policy_names and "edited call" in review.doubt


def test_a_grant_for_a_command_names_its_work_or_holds_in_its_folder(agent):
    agent.rules = ANY_GRANT
    assert Offer.of(agent.card("gh pr view 1")).prefixes("command")[-1] == ("gh", "pr", "view")
    assert ("find",) not in Offer.of(agent.card("find . -delete")).prefixes("command")
    assert Offer.of(agent.card("gh pr view 1 > ~/x")).prefixes("command") == []
    prefix = agent.grant(Terms(60, prefixes={"command": ("gh", "pr", "view")}), "gh pr view 1 | head")
    assert agent.gets("cd api && gh pr view 2", grant=prefix) == "granted"
    assert agent.gets("gh repo delete", grant=prefix) == "asked"
    exact = agent.grant(Terms(60), "rm a")
    assert [agent.gets("rm a", grant=exact, folder=each) for each in (".", "api")] == ["granted", "asked"]
    assert Offer.of(agent.card("run_shell_command", {"command": "rm a", "dir_path": "api"})).can_unpin == []
    assert Offer.of(agent.card("python3")) is None


def test_a_grant_for_any_path_stays_among_ordinary_files(agent):
    agent.rules = '[[policy]]\ngrant_for = "1h"\n'
    grant = agent.grant(Terms(60, frozenset({"file_path"})), "Write", {"file_path": "a"})
    gets = [agent.gets("Write", {"file_path": name}, grant=grant) for name in ("b", "~/bin/git")]
    assert gets == ["granted", "asked"]
    assert Offer.of(agent.card("Write", {"file_path": "/tmp/a"})).can_unpin == []


def test_effects_do_not_quote_a_secret(agent):
    effects = effects_of("Bash", {"command": "git log --password hunter2abc"}, "/srv/a", "/srv/a")
    assert "hunter2abc" not in str(effects)
    effects["parts"] = [{"words": ["hunter2abc"], "findings": [{"effect": "other"}]}]
    sent = Approval(action="Bash", arguments={"command": "x --password hunter2abc"}, effects=effects)
    assert "hunter2abc" not in sent.for_storage().with_masks().model_dump_json()


@pytest.mark.parametrize(
    ("rule", "error"),
    [
        ('effect = "other"', "cannot be allowed"),
        ('effect = "reads"', "not an effect"),
        ('effect = "read"\ncommand = "ls"', "not both"),
        ('effect = "read"\nmatch = ["ls"]', "takes no examples"),
    ],
)
def test_mistakes_with_effects_are_named(rule, error):
    with pytest.raises(SetupError, match=error):
        read_policy_file(f"[[allow]]\n{rule}")


@pytest.mark.parametrize("name", ["coding-agent.toml", "refunds.toml"])
def test_the_examples_are_the_files_that_init_writes(name):
    assert (ROOT / "examples/policies" / name).read_text() == (ROOT / "hilbot/policy_file" / name).read_text()


def test_a_recorded_call_keeps_its_effects_for_a_replay(agent):
    event = SimpleNamespace(
        channel="C1", asker="local", run_id="job", requester=None, data={}, at="2026-01-01T00:00:00+00:00"
    )
    recorded = call_in(event, agent.call("cd api && ls").content.for_audit())
    assert choose(agent.match(recorded)).rule == "everyday work"
