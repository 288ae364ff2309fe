"""Calls that rules allow go on while Slack is down, and a stop counts once it can be read."""

import asyncio
import os
from functools import partial

import pytest

from hilbot import Policy, SetupError, SlackHandler, Unavailable, connect
from hilbot.slack.client.api import call_or_explain
from hilbot.slack.directory.cache import LastKnown
from tests.harness import ServerInThread, make_token

RULES = '[[allow]]\naction = "look"\nchannel = "{}"\n\n[[policy]]\naction = "deploy"\napprovers = ["UBOB"]\n'
METHODS = (
    "auth.test apps.connections.open users.conversations conversations.info conversations.list "
    "conversations.replies users.info conversations.open chat.postMessage chat.update"
)


hasty = partial(call_or_explain, seconds=0.5)


async def test_a_server_starts_in_an_outage_and_honours_a_stop_once_slack_is_back(
    slack, tmp_path, monkeypatch
):
    monkeypatch.setattr("hilbot.slack.client.identity.call_or_explain", hasty)
    (tmp_path / "rules.toml").write_text(RULES.format(os.environ["HILBOT_CHANNEL"]))
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "rules.toml"))
    with ServerInThread() as server:
        token = server.token()
        async with connect(url=server.url, token=token) as connection:
            await SlackHandler(run_id="job", connection=connection).say("Working")
            thread = await slack.message("Working")
    await slack.bob.reply(thread, "stop run: wrong database")
    for method in METHODS.split():
        slack.faults.http_error(method, 503, times=None)

    with ServerInThread() as server:
        async with connect(url=server.url, token=token) as connection:
            human = SlackHandler(run_id="job", connection=connection, policy=Policy(["UBOB"]))
            assert (await human.authorize("look")).source == "rule"
            assert not server.bot.hears_slack

            slack.faults.clear()
            await slack.until(lambda: not server.bot.hub.replies.slack_is_down)

            assert (await human.authorize("look")).source == "stop"
            await slack.connected()


async def test_a_personal_token_outlasts_a_restart_in_an_outage(slack, tmp_path, monkeypatch):
    monkeypatch.setattr("hilbot.slack.client.identity.call_or_explain", hasty)
    (tmp_path / "rules.toml").write_text('[[allow]]\naction = "look"')
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "rules.toml"))
    token = make_token("laptop", person="UALICE")

    for _ in ("Slack is up", "Slack is down"):
        with ServerInThread() as server:
            async with connect(url=server.url, token=token) as connection:
                assert (
                    await SlackHandler("UALICE", connection=connection).authorize("look")
                ).source == "rule"
            for method in METHODS.split():
                slack.faults.http_error(method, 503, times=None)


async def test_another_token_is_not_taken_on_trust(slack, monkeypatch):
    monkeypatch.setattr("hilbot.slack.client.identity.call_or_explain", hasty)
    with ServerInThread():
        slack.faults.http_error("auth.test", 503, times=None)

    with pytest.raises(Unavailable), ServerInThread(slack_bot_token="xoxb-another"):
        pass


async def test_a_known_answer_stands_in_only_until_slack_gives_one():
    known, answer = LastKnown(), asyncio.Future()
    assert await known.get("#ops", lambda: asyncio.sleep(0, "C1")) == "C1"

    assert await known.get("#ops", lambda: answer, 0.01) == "C1"
    assert await known.get("#ops", lambda: answer) == "C1"  # With no wait, this time.

    answer.set_exception(SetupError("It is archived."))
    await asyncio.wait([answer])
    with pytest.raises(SetupError):
        await known.get("#ops", lambda: answer)
