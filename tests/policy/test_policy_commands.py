"""`hilbot policy check` and `replay`, and rules as other commands meet them."""

import asyncio

import pytest
from typer.testing import CliRunner

from hilbot import Policy, SetupError, SlackHandler
from hilbot.cli import app
from tests.harness import hilbot

DRAFT = """
[[allow]]
name = "small refunds"
channel = "#approvals"
action = "refund"
when = "args.amount <= 50"

[[allow]]
name = "safe commands"
action = "Bash"
command = ["git status", "true"]

[[policy]]
name = "large refunds"
action = "refund"
when = "args.amount > 1000"
approvers = ["@oncall"]
quorum = 2

[[deny]]
name = "no drops"
action = "drop_*"
message = "Open a ticket."
"""


@pytest.fixture
def draft(tmp_path):
    path = tmp_path / "draft.toml"
    path.write_text(DRAFT)
    return path


def check(*arguments):
    return CliRunner().invoke(app, ["policy", "check", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("call", "verdict", "why"),
    [
        (["refund", "amount=20", "--channel", "Approvals"], "Allowed by “small refunds”", "> 1000 is false"),
        (["refund", "amount=20", "--channel", "#general"], "A person", "it is for the channel #approvals"),
        (["refund", "amount=2000", "order=A1"], "A person", "as text. There, write amount:=2000\n"),
        (["refund", "amount:=2000"], "A person", "@oncall may decide, and 2 must agree"),
        (["refund", "amount=lots"], "A person", "cannot be checked, so it applies"),
        (["Bash", "command=true"], "Allowed by “safe commands”", '{"command": "true"}'),
        (["Bash", "command=git status; git push"], "A person", "`git push` is not known to be harmless"),
        (["Bash", "command=git status > x"], "A person", "`>` writes a file"),
        (["Bash"], "A person", "no argument named command"),
        (["drop_table"], "Denied by “no drops”", "Open a ticket."),
        (["deploy"], "A person", "No rule covers the action deploy"),
    ],
)
def test_check_says_what_a_call_would_get_and_why(draft, call, verdict, why):
    said = check("--file", draft, *call)

    assert said.startswith(verdict)
    assert why in said


def test_check_counts_the_rules_and_does_not_pass_a_missing_file(draft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HILBOT_CONFIG", raising=False)

    assert "2 allow, 1 deny, 1 policy" in check(draft)
    with pytest.raises(SetupError, match="There is no hilbot"):
        check()


async def test_replay_counts_saved_clicks_and_lists_what_people_overruled(slack, draft):
    async def call(action, arguments, label, **options):
        run = f"run-{len(slack.messages())}-"
        asking = asyncio.create_task(
            SlackHandler("#approvals", run_id=run).approve(action, arguments, **options)
        )
        act = slack.alice.reply if label.startswith("stop") else slack.alice.click
        await act(await slack.card(run), label)
        if label == "Edit":
            await (await slack.alice.modal()).submit({"amount": "300"})
        await asking

    await call("refund", {"amount": 10}, "Approve")
    await call("refund", {"amount": 20}, "Reject")
    await call("refund", {"amount": 30}, "Edit", editable=True)
    await call("refund", {"amount": 40}, "Reject", policy=Policy(confirm=True))
    await call("refund", {"amount": 45}, "stop: not that customer")
    await call("refund", {"amount": 500}, "Reject")
    await call("drop_table", {}, "Approve")

    (code, out, _), later = await asyncio.gather(
        hilbot("policy", "replay", draft), hilbot("policy", "replay", draft, "--since", "2099-01")
    )

    assert code == 1
    assert [line.split()[-1] for line in out.splitlines() if "would have allowed" in line] == [
        "refund(amount=20)",
        "refund(amount=30)",
        "refund(amount=45)",
    ]
    assert "7 calls: 4 would be allowed, 1 denied and 2 asked." in out
    assert "saved 4 of 6 clicks" in out
    assert "deny 1 call that people approved" in out
    assert (later[0], "no approvals" in later[1]) == (0, True)


async def test_the_approve_command_names_the_rule(slack, draft):
    command = ("approve", "--channel", "#approvals")

    allowed = await hilbot(*command, "refund", "amount:=5", HILBOT_CONFIG=str(draft))
    denied = await hilbot(*command, "drop_table", HILBOT_CONFIG=str(draft))

    assert (allowed[0], allowed[2].strip()) == (0, "Approved by the rule “small refunds”.")
    assert (denied[0], denied[2].strip()) == (1, "Rejected by the rule “no drops”. Open a ticket.")
    await slack.message("1 call allowed")


async def test_tiers_that_clash_over_an_unreadable_argument_say_so(slack, tmp_path):
    tiers = tmp_path / "tiers.toml"
    tiers.write_text(
        '[[policy]]\nname = "small"\nwhen = "args.amount <= 100"\napprovers = ["UALICE"]\n'
        '[[policy]]\nname = "large"\nwhen = "args.amount > 100"\napprovers = ["UBOB"]\n'
    )

    code, _, said = await hilbot(
        "approve", "--channel", "#approvals", "refund", "amount=20", HILBOT_CONFIG=str(tiers)
    )

    assert code == 2
    assert "“large” applies only because it could not be checked" in " ".join(said.split())
