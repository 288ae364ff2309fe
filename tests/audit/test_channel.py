"""`[audit] channel`, for auditors who have only Slack."""

import asyncio
import re

import pytest

from hilbot import SetupError, SlackHandler, connect
from hilbot.slack.client.api import SlackFailure
from hilbot.slack.directory.channels import AuditChannelPrivacy
from hilbot.slack.render.audit_lines import read_audit_marks
from tests.harness import Clock, audit, hilbot

RULES = """
[audit]
channel = "#hil-audit"

[[allow]]
name = "reads"
action = "read"
"""


@pytest.fixture(autouse=True)
def rules(slack, tmp_path, monkeypatch, timings):
    (tmp_path / "hilbot.toml").write_text(RULES)
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "hilbot.toml"))
    timings.audit_channel = 0.05


def copies(slack, channel):
    return [message for message in slack.messages() if message.channel == channel]


async def test_decisions_are_copied_once_with_links_a_tally_and_a_checkpoint(
    slack, database_url, monkeypatch, tmp_path
):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    channel, clock = slack.add_channel("hil-audit"), Clock()
    async with connect(clock=clock) as connection:
        human = SlackHandler("#approvals", connection=connection)
        for _ in range(3):
            await human.approve("read")
        await slack.message("Daily checkpoint")
        asking = [asyncio.create_task(human.approve(f"pay_{n}")) for n in range(4)]
        for n in range(4):
            await slack.alice.click(await slack.card(f"pay_{n}"), "Approve")
        await asyncio.gather(*asking)
        await slack.until(
            lambda: "".join(m.text for m in copies(slack, channel)).count("Open the thread") == 4
        )
        clock.skipped = 86_400
        await slack.message("3 allowed by the rule reads")
        await slack.until(lambda: sum("Daily checkpoint" in m.text for m in copies(slack, channel)) == 2)

    posted = copies(slack, channel)
    said = "\n".join(message.text for message in posted)
    decided = [event.seq for event in audit() if event.person]
    assert [int(seq) for seq in re.findall(r"Audit record (\d+)", said)] == decided
    assert all(message.thread_ts in (None, message.ts) for message in posted)
    assert "/archives/C0APPROVALS/" in str([message.blocks for message in posted])
    (tmp_path / "checkpoints").write_text("\n".join(re.findall(r"\{.*\}", said)))
    code, out, _ = await hilbot("audit", "verify", "--slack", "--checkpoint", tmp_path / "checkpoints")
    assert code == 0 and "checkpoint of" in out
    assert channel not in (await hilbot("audit", "export", "--format", "csv"))[1]  # Links stay the thread's.


async def test_decisions_that_pile_up_share_a_message(slack, timings):
    channel = slack.add_channel("hil-audit")
    timings.audit_channel = 3600
    async with connect() as connection:
        human = SlackHandler("#approvals", connection=connection)
        asking = [asyncio.create_task(human.approve(f"pay_{n}")) for n in range(3)]
        for n in range(3):
            await slack.alice.click(await slack.card(f"pay_{n}"), "Reject")
        await asyncio.gather(*asking)

    timings.audit_channel = 0.05
    async with connect() as connection:
        await SlackHandler("#approvals", connection=connection).say("Back")
        await slack.message("Daily checkpoint")

    assert [message.text.count("HIL_DECISION") for message in copies(slack, channel)] == [3, 0]


async def test_a_channel_that_the_bot_cannot_use_stops_the_start(human):
    with pytest.raises(SetupError, match=r"audit.*#hil-audit"):
        await human.say("Hello")


@pytest.mark.parametrize("is_private", [False, True])
async def test_only_a_private_audit_channel_shows_private_decisions(slack, is_private):
    channel, clock = slack.add_channel("hil-audit", private=is_private), Clock()
    secret = slack.add_channel("layoffs", private=True)
    async with connect(clock=clock) as connection:
        for place, action in ((secret, "dismiss"), (slack.alice.id, "resign"), ("#approvals", "pay")):
            human = SlackHandler(place, run_id=f"run-{action}", connection=connection)
            await human.approve("read")
            asking = asyncio.create_task(human.approve(action))
            await slack.alice.reply(await slack.card(action), f"reject: never {action}")
            await asking
        await slack.until(lambda: any("never pay" in message.text for message in copies(slack, channel)))
        clock.skipped = 600
        summary = await slack.message("Automatic decisions: 3")

    posted = str([vars(message) for message in copies(slack, channel)])
    assert [word in posted for word in ("dismiss", "resign", secret)] == [is_private] * 3
    assert f"{3 if is_private else 1} allowed by the rule" in summary.text
    assert ("2 in private channels and DMs" in summary.text) != is_private
    marks = [mark for message in copies(slack, channel) for mark in read_audit_marks(message.blocks)]
    assert {event.seq for event in audit() if event.person} <= {seq for seq, _ in marks}
    assert (await hilbot("audit", "verify", "--slack"))[0] == 0


@pytest.mark.parametrize(
    ("audit_channel", "shown"), [("CPRIVATE", {"CPUBLIC", "CGONE", "CVAGUE", ""}), ("CVAGUE", {"CPUBLIC"})]
)
async def test_a_channel_that_slack_says_nothing_of_is_neither_private_nor_public(audit_channel, shown):
    class Api:
        async def get(self, method, channel):
            if channel == "CGONE":
                raise SlackFailure(method, "channel_not_found")
            return {"channel": {} if channel == "CVAGUE" else {"is_private": channel == "CPRIVATE"}}

    sources = {"CPUBLIC", "CGONE", "CVAGUE", ""}

    assert await AuditChannelPrivacy(Api()).shown_in(audit_channel, sources) == shown
