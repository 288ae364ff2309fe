"""Each `decide` adds two records a prompt: the request, and the decision, which has a line in Slack."""

import asyncio
import os
import re
from datetime import UTC, datetime

import pytest

from hilbot import SlackHandler, connect
from hilbot.sandbox import Sandbox
from tests.audit.making import append, decide, event, rehash, sql
from tests.harness import audit as events
from tests.harness import hilbot

FORGET_THREADS = [f"DELETE FROM hilbot_{table}" for table in ("threads", "runs", "requests", "posts")]


def line_of(slack, card):
    return asyncio.run(slack.message("HIL_DECISION", thread=card))


@pytest.fixture
def anywhere(slack, database_url, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)


def test_slack_confirms_the_chain_and_catches_a_full_rewrite(anywhere, slack, audit):
    decide(slack, "First?", "Second?", "Third?")
    code, out, _ = audit("verify", "--slack")
    assert code == 0
    assert "Slack confirms it up to record 6, with 3 lines." in out
    assert "Unverifiable" not in out

    sql(
        "UPDATE hilbot_audit SET rest = replace(rest, 'Second?', 'Other?')",
        "UPDATE hilbot_audit SET thread_ts = NULL, message_ts = NULL, permalink = NULL",
    )
    rehash()

    assert audit("verify").code == 0
    code, out, _ = audit("verify", "--slack")
    assert code == 1
    assert "Record 4 or an earlier one, from 3 on, is not what the bot posted" in out


def test_a_cut_tail_is_found_in_a_channel_that_the_database_has_forgotten(slack, audit):
    slack.add_channel("payments", private=True)
    decide(slack, "First?")
    [card] = decide(slack, "Second?", channel="#payments")
    sql("DELETE FROM hilbot_audit WHERE seq > 2", *FORGET_THREADS)

    code, out, _ = audit("verify", "--slack")

    assert code == 1
    assert "Record 3 is missing" in out
    assert card.permalink.partition("?")[0] in out


def test_a_restored_backup_is_found_after_the_bot_has_carried_on(slack, audit):
    decide(slack, "First?")
    root = asyncio.run(slack.bob.post("#general", "A thread of Bob's"))
    decide(slack, "Lost?", channel="#general", thread_ts=root.ts)
    asyncio.run(slack.bob.delete(root))
    sql("DELETE FROM hilbot_audit WHERE seq > 2", *FORGET_THREADS)
    for command in (["stop", "--list"], ["resume", "--all"]):
        assert asyncio.run(hilbot(*command))[0] == 0
    decide(slack, "Third?", "Fourth?")

    code, out, _ = audit("verify", "--slack")

    assert code == 1
    assert "Record 4 or an earlier one, from 3 on, is not what the bot posted" in out


def test_a_dm_that_the_record_names_is_read_and_any_dm_with_the_scope(slack, audit):
    decide(slack, "In private?", channel=slack.alice.id)
    assert "with 1 line." in audit("verify", "--slack").out
    sql("DELETE FROM hilbot_audit")
    assert "Not read: any DM" in audit("verify", "--slack").out

    slack.scopes.add("im:read")

    assert "Record 1 is missing" in audit("verify", "--slack").out


def test_lines_that_slack_lost_or_that_were_never_posted_are_unverifiable(slack, audit):
    first, _ = decide(slack, "First?", "Second?")
    asyncio.run(slack.bob.delete(line_of(slack, first)))
    append(event(channel="C0GONE"))

    code, out, _ = audit("verify", "--slack")

    assert code == 0
    assert "up to record 4, with 1 line." in out
    assert re.search(r"Unverifiable, as the line is not in Slack .*: records 2, 5\.", out)
    assert "cannot read the channel C0GONE" in out


def test_many_expired_lines_do_not_bury_the_newest(slack, audit):
    append(*(event() for _ in range(12)))

    assert "12 records, of which the newest are 3, 4, 5," in audit("verify", "--slack").out


def test_a_line_in_the_outbox_is_unverifiable(slack, audit):
    async def answer(connection):
        asking = asyncio.create_task(SlackHandler(connection=connection).ask("Deploy?", ["go"]))
        card = await slack.card("Deploy?")
        slack.faults.http_error("chat.postMessage", times=None)
        await slack.alice.click(card, "go")
        await asking

    with connect() as connection:
        asyncio.run(answer(connection))
        code, out, _ = audit("verify", "--slack")
        slack.faults.clear()

    assert code == 0
    assert "still in the outbox: record 2." in out


def test_only_the_bot_s_own_messages_count(slack, audit):
    [card] = decide(slack, "First?")
    line = line_of(slack, card)
    line._post.wire.update(user=slack.robot.id, bot_id="BOTHER")  # People's tools cannot post blocks.
    sql("DELETE FROM hilbot_audit")

    code, out, _ = audit("verify", "--slack")

    assert code == 0
    assert "Slack has no line to compare" in out


def test_another_database_s_lines_can_be_passed_over(slack, audit, tmp_path):
    [demo] = decide(slack, "Demo?", url=f"sqlite:///{tmp_path / 'demo.db'}")
    began = datetime.now(UTC).isoformat(timespec="microseconds")
    decide(slack, "Real?")

    code, out, _ = audit("verify", "--slack")
    assert code == 1
    assert all(words in out for words in ("hilbot demo --slack", "--since", "--skip-thread"))

    named = re.search(r"http\S+", out)[0]
    for options in (
        ["--since", began],
        ["--skip-thread", named],
        ["--skip-thread", line_of(slack, demo).permalink],
    ):
        code, out, _ = audit("verify", "--slack", *options)
        assert code == 0
        assert "with 1 line." in out
        assert "Not compared" in out


def test_since_still_reads_new_lines_in_an_old_thread(slack, audit):
    [card] = decide(slack, "First?")
    began = datetime.now(UTC).isoformat(timespec="microseconds")
    decide(slack, "Second?", thread_ts=card.ts)
    sql("DELETE FROM hilbot_audit WHERE seq > 2")

    assert "Record 3 is missing" in audit("verify", "--slack", "--since", began).out


def test_a_thread_is_found_beyond_the_first_page_of_history(slack, audit):
    async def chatter():
        for number in range(205):
            await slack.bob.post("#approvals", f"Talk {number}")

    decide(slack, "First?")
    slack.faults.drop_events()
    asyncio.run(chatter())

    assert "with 1 line." in audit("verify", "--slack").out


def test_retry_after_is_honoured_and_brief_faults_are_ridden_out(slack, audit, monkeypatch):
    decide(slack, "First?")
    slack.faults.rate_limit("conversations.replies", retry_after=1)
    slack.faults.http_error("conversations.history")
    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: pauses.append(seconds) or sleep(seconds))

    assert "with 1 line." in audit("verify", "--slack").out
    assert 1 in pauses


def test_slack_failing_is_an_error_and_never_a_pass(slack, audit):
    decide(slack, "First?")
    slack.faults.error("conversations.replies", "token_revoked")

    code, out, err = audit("verify", "--slack")

    assert (code, out) == (2, "")
    assert "SLACK_BOT_TOKEN" in err


def test_decisions_made_while_slack_is_read_are_not_a_cut_tail(slack, audit, monkeypatch):
    from hilbot.cli import terminal

    decide(slack, "First?")
    run = terminal.run
    monkeypatch.setattr(terminal, "run", lambda reading: decide(slack, "Meanwhile?") and run(reading))

    code, out, _ = audit("verify", "--slack")

    assert (code, len(events(None))) == (0, 4)
    assert "up to record 4" in out


def test_another_app_s_token_is_refused(slack, audit, monkeypatch):
    decide(slack, "First?")

    with Sandbox() as other:
        monkeypatch.setenv("SLACK_API_URL", other.api_url)
        code, _, err = audit("verify", "--slack")

    assert code == 2
    assert "belongs to another Slack app" in err


def test_an_export_is_compared_with_slack_without_the_database(slack, audit, saved, monkeypatch):
    decide(slack, "First?")
    early = audit("export", "--kind", "opened").out
    decide(slack, "Second?")
    sql("UPDATE hilbot_audit SET rest = replace(rest, 'First?', 'Other?')")
    rehash()
    rewritten = audit("export").out
    monkeypatch.setenv("HILBOT_DATABASE_URL", os.environ["HILBOT_DATABASE_URL"] + ".gone")

    code, out, _ = audit("verify", saved(early), "--slack")
    assert code == 0
    assert "1 line for records after the export's last" in out
    assert "Record 2 or an earlier one" in audit("verify", saved(rewritten), "--slack").out
    cut = re.sub(r'"exported_at":"\d+', '"exported_at":"2999', early)
    assert "Record 3 is missing" in audit("verify", saved(cut), "--slack").out


@pytest.mark.parametrize("options", [["--since", "today"], ["--slack", "--skip-thread", "#demo"]])
def test_a_misused_option_is_an_error(slack, audit, options):
    append()

    code, _, err = audit("verify", *options)

    assert code == 2
    assert options[-2] in err
