"""A run's thread lists every automatic call."""

import asyncio
from pathlib import Path
from types import SimpleNamespace

import pytest

from hilbot import SlackHandler, connect
from hilbot.hub import tallies
from tests.harness import audit, hilbot

RULES = """
[[allow]]
name = "reads"
action = "read"

[[deny]]
name = "no drops"
action = "drop"

[audit]
channel = "#general"
"""


@pytest.fixture(autouse=True)
def rules(slack, tmp_path, monkeypatch, timings):
    (path := tmp_path / "hilbot.toml").write_text(RULES)
    monkeypatch.setenv("HILBOT_CONFIG", str(path))
    timings.run_quiet = 0.3


def listed(messages):
    texts = (b"".join(m.files.values()).decode() or m.text for m in messages if "Automatic calls" in m.text)
    return [line for text in texts for line in text.splitlines() if line.startswith("record ")]


async def erase(*selection):
    code, out, err = await hilbot("audit", "erase", *selection, "--reason", "Ticket", "--yes")
    assert code == 0, out + err


async def test_each_call_is_listed_with_its_rule_result_and_record(slack, timings):
    timings.run_quiet = 60
    async with connect() as connection:
        human = SlackHandler("#approvals", connection=connection)
        await human.report(await human.authorize("read", {"path": "a.txt"}))
        await human.report(await human.authorize("read", {"path": "b.txt"}), "No such file")
        await human.approve("read", {"path": "c.txt"})
        await human.approve("drop", {"table": "users"})

    lines = listed(slack.thread(await slack.message("3 calls allowed, 1 of them failed")))
    assert [int(line.split()[1]) for line in lines] == [e.seq for e in audit(None) if e.kind == "opened"]
    for line, outcome, what in zip(
        lines,
        ["reads · succeeded", "reads · FAILED", "reads · no result reported", "denied by the rule no drops"],
        ["a.txt", "b.txt", "c.txt", "users"],
        strict=True,
    ):
        assert outcome in line and what in line
    assert listed(slack.messages()) == lines  # The audit channel has none.
    assert (await hilbot("audit", "verify", "--slack"))[0] == 0


async def test_a_call_that_was_listed_as_running_is_listed_again_when_it_ends(slack, human):
    decision = await human.authorize("read", {"path": "a.txt"})
    await slack.message("reads · running")
    await human.report(decision)
    await slack.message("reads · succeeded")


async def test_a_run_that_never_goes_quiet_is_listed_as_it_works(slack, human, timings):
    timings.run_quiet, timings.run_listing = 0.5, 0.6
    async with asyncio.timeout(20):
        while not listed(slack.messages()):
            await human.approve("read")


async def test_a_list_lets_a_later_card_of_its_run_go_first(slack, human, monkeypatch):
    await human.approve("read")
    await slack.message("1 call allowed")
    await slack.message("reads · no result")
    slack.faults.rate_limit("chat.postMessage", retry_after=2)
    await human.say("Slack holds this up")
    await slack.until(lambda: any(call.status == 429 for call in slack.calls))
    weighed, next_at = asyncio.Event(), tallies.rate_limits.next_at
    loop = asyncio.get_running_loop()

    def noting(tx, limit):
        loop.call_soon_threadsafe(weighed.set)
        return next_at(tx, limit)

    monkeypatch.setattr(tallies, "rate_limits", SimpleNamespace(next_at=noting))
    await human.approve("read", {"path": "second"})
    await asyncio.wait_for(weighed.wait(), 10)  # The list is due.

    asking = asyncio.create_task(human.approve("pay"))

    card = await slack.card("pay")
    await slack.until(lambda: len(listed(slack.messages())) == 2)
    assert len(listed(each for each in slack.messages() if each.ts < card.ts)) == 1
    asking.cancel()


async def test_runs_with_no_thread_are_listed_under_the_daily_tally_and_erased_alone(slack, monkeypatch):
    monkeypatch.setattr(tallies, "_may_start_thread", lambda *_: False)
    async with connect() as connection:
        for name in ("zoe", "yusuf"):
            await SlackHandler("#approvals", run_id=f"for-{name}", connection=connection).approve(
                "read", {"of": name}
            )
    thread = slack.thread(await slack.message("2 calls allowed"))
    assert len(listed(thread)) == 2 and "run for-zoe" in "".join(m.text for m in thread)

    await erase("--run", "for-zoe")

    assert "zoe" not in "".join(m.text for m in slack.messages())
    assert ["yusuf" in line for line in listed(thread)] == [False, True]

    await SlackHandler("#approvals", run_id="for-yusuf").say("Done")
    await slack.message("reads · no result", thread=await slack.message("Done"))


@pytest.mark.parametrize("can_upload", [True, False])
async def test_a_long_list_is_a_file_of_which_erasure_takes_one_line(slack, monkeypatch, timings, can_upload):
    monkeypatch.setattr(tallies, "_IN_A_MESSAGE", 2)
    timings.run_quiet = 60
    if not can_upload:
        slack.scopes.remove("files:write")
    async with connect() as connection:
        human = SlackHandler("#approvals", connection=connection)
        for name in ("ann", "x" * 400 + " zoe@example.com", "ben", "cy", "di"):
            await human.approve("read", {"of": name})
    before = listed(slack.messages())
    assert len(before) == 5 and any(m.files for m in slack.messages()) == can_upload

    await erase("--containing", "zoe@example.com")

    gone = f"{before[1].split(' · ')[0]} · Erased on request."
    assert listed(slack.messages()) == [before[0], gone, *before[2:]]


async def test_the_thread_says_when_a_note_was_collected(slack, human):
    await human.say("Starting")
    await slack.alice.reply(await slack.message("Starting"), "tell: use staging")
    await slack.message("until the agent asks for notes")

    assert list((await human.approve("read")).notes) == ["use staging"]

    (told,) = (event for event in audit(None) if event.kind == "told")
    await slack.message(f"The agent collected the note in audit record {told.seq}.")


async def test_the_manuals_example_is_what_the_thread_shows(slack, tmp_path):
    rules = RULES.replace('"reads"', '"small refunds"').replace('"read"', '"refund"')
    (tmp_path / "hilbot.toml").write_text(rules.replace('"drop"', '"drop_table"'))
    async with connect() as connection:
        human = SlackHandler("#approvals", connection=connection)
        for amount, error in ((20, None), (35, "The bank is down")):
            await human.report(await human.authorize("refund", {"amount": amount}), error)
        await human.approve("drop_table", {"table": "users"})

    manual = (Path(__file__).parents[2] / "docs/rules.md").read_text().splitlines()
    shown = {line.split(" · ", 2)[2] for line in manual if line.startswith("record ")}
    assert len(shown) == 3 and shown <= {line.split(" · ", 2)[2] for line in listed(slack.messages())}


async def test_every_run_has_a_link_though_none_had_a_card(slack, database_url, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    async with connect() as connection:
        for number in range(5):  # The last two have no thread of their own.
            await SlackHandler("#approvals", run_id=f"job-{number}", connection=connection).approve("read")
    lists = [await slack.message(f"run job-{number}\nrecord") for number in range(5)]

    _, out, _ = await hilbot("runs")

    assert [line.split("\t")[5] for line in out.splitlines()[1:]] == [each.permalink for each in lists]


@pytest.mark.parametrize("scope", [["--all"], ["--asker", "local"]])
async def test_a_tally_shows_a_wider_stop_until_it_is_lifted(slack, human, scope, timings):
    timings.tally_pace = (0.01, 10)
    await human.approve("read")
    tally = await slack.message("1 call allowed")

    assert (await hilbot("stop", *scope))[0] == 0
    await slack.until(lambda: "Only an operator can lift" in tally.text and not tally.buttons)
    assert (await hilbot("resume", *scope))[0] == 0
    await slack.until(lambda: "Stop run" in tally.buttons)
