"""What goes with an erased request although it is stored apart, and what stays and must be named."""

import asyncio
import re

import pytest

from hilbot import Attachment, Policy, SlackHandler, connect
from tests.audit.erasing import beside, bots_messages_holding, configure, tables_holding
from tests.audit.making import all_posted
from tests.harness import hilbot, make_token
from tests.operating.tools import command, pending

EMAIL = "priya@example.org"
ERASE = ("erase", "--containing", EMAIL, "--reason", "Asked", "--yes")


@pytest.fixture
def cli(audit, slack, tmp_path, monkeypatch, timings):
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "hilbot.toml"))
    timings.audit_channel = 0.05
    timings.collecting = 0
    configure("")
    return beside(audit)


@pytest.mark.parametrize("place", ["the call", "a reason"])
async def test_what_an_operator_did_to_a_request_goes_with_it(slack, cli, place):
    argument, reason = (EMAIL, "Nurse") if place == "the call" else ("someone", f"Nurse of {EMAIL}")
    async with connect() as connection:
        human = SlackHandler("#approvals", connection=connection, policy=Policy(approvers=["UALICE"]))
        asking = asyncio.create_task(human.approve("credit", {"note": "clinic " * 40, "to": argument}))
        await slack.card("credit")
        (row,) = await pending()
        assert (await command("reassign", row["Id"], "--to", "UBOB", "--reason", reason))[0] == 0
        await slack.message("as a deputy")
        assert (await command("cancel", row["Id"], "--reason", "In hospital"))[0] == 0
        await asking
        await all_posted(slack)

    assert (await cli(*ERASE)).code == 0

    for words in ("Nurse", "hospital", "clinic"):
        assert (tables_holding(words), bots_messages_holding(slack, words)) == (set(), [])
    rows = (await cli("list", "--by", "request")).out.splitlines()
    assert rows and not any("open" in row.lower() for row in rows)
    assert (await cli("verify")).code == 0


async def test_a_grants_record_and_line_go_with_its_request(slack, cli):
    async with connect() as connection:
        human = SlackHandler("#approvals", connection=connection, policy=Policy(grant_for=900))
        asking = asyncio.create_task(human.approve("mail", {"to": EMAIL, "about": "glaucoma"}))
        await slack.alice.click(await slack.card("mail"), "Allow for a while")
        await (await slack.alice.modal()).submit({"Must stay the same": ["about"]})
        await asking
        await all_posted(slack)

    assert (await cli(*ERASE)).code == 0

    assert (tables_holding("glaucoma"), bots_messages_holding(slack, "glaucoma")) == (set(), [])
    assert not any("Revoke" in message.buttons for message in slack.messages())


async def test_the_checkpoint_of_an_erased_record_stays_in_the_audit_channel(slack, cli, saved):
    slack.add_channel("hil-audit")
    configure('[[allow]]\naction = "read"\n')
    async with connect() as connection:
        await SlackHandler("#approvals", connection=connection).approve("read", {"of": EMAIL})
    configure('[audit]\nchannel = "#hil-audit"\n# Asked for by Priya\n')
    async with connect() as connection:
        await SlackHandler("#approvals", connection=connection).say("Back")
        checkpoint = await slack.message("Daily checkpoint")
        await all_posted(slack)

    await cli("erase", "--containing", "priya", "--reason", "Asked", "--yes")

    assert not tables_holding("Priya")
    (line,) = re.findall(r"\{.*\}", checkpoint.text)
    assert (await cli("verify", "--checkpoint", saved(line))).code == 0


async def test_rules_and_tokens_that_hold_the_text_are_named(slack, cli):
    make_token("for-priya")
    configure(f'[[deny]]\naction = "wire"\nmessage = "Never pay {EMAIL}"\n')
    async with connect() as connection:
        await SlackHandler("#approvals", run_id=f"case-{EMAIL}", connection=connection).approve("wire")
    assert (await command("stop", f"case-{EMAIL}"))[0] == 0
    erase = ("erase", "--containing", "Priya", "--reason", "Asked", "--yes")

    code, out, _ = await cli(*erase)

    assert code == 1 and "hilbot.toml holds the text" in out
    configure("")
    code, out, _ = await cli(*erase)
    assert code == 0 and "names of these tokens" in out
    assert tables_holding("priya") == {"tokens"}


async def test_the_views_name_a_deputy_and_every_erasure_of_a_stretch(slack, cli):
    assert (await command("token", "create", "crm"))[0] == 0
    async with connect() as connection:
        for run in ("first", "second"):
            human = SlackHandler("#approvals", run_id=run, connection=connection, policy=Policy(["UCAROL"]))
            asking = asyncio.create_task(human.approve(f"pay_{run}"))
            card = await slack.card(f"pay_{run}")
            (row,) = await pending()
            await command("reassign", row["Id"], "--to", "@oncall", "--reason", "On leave")
            await slack.until(lambda card=card: "oncall" in card.text)
            await slack.bob.click(card, "Approve")
            await asking
        await all_posted(slack)

    report = (await cli("export", "--format", "html")).out
    for view in ((await cli("list", "--by", "request")).out, report):
        assert view.count("Added as a deputy: @oncall (S0ONCALL) (On leave)") == 2
    assert "7 records in 2 runs" in report

    for run in ("first", "second"):
        assert (await cli("erase", "--run", run, "--reason", "Asked", "--yes")).code == 0
    assert "(erased, see records 8, 9)" in (await cli("export", "--format", "html")).out


async def test_a_remarks_files_are_not_taken_for_a_line_that_slack_has_lost(slack, human):
    await human.say("See this.", attachments=[Attachment("scan.txt", "A scan")])
    await all_posted(slack)

    code, out, _ = await hilbot("audit", "verify", "--slack")

    assert code == 0 and "chain of 1 record" in out and "Unverifiable" not in out
