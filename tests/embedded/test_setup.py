"""Each way of getting the set-up wrong fails the call, and says how to mend it."""

import asyncio
import logging
import os

import pytest
from slack_sdk.web.async_client import AsyncWebClient

from hilbot import SetupError, SlackHandler, Unavailable, connect
from hilbot.sandbox import Sandbox
from hilbot.settings import load_settings
from tests.harness import free_port


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        ({"SLACK_BOT_TOKEN": ""}, "SLACK_BOT_TOKEN is not set"),
        ({"SLACK_APP_TOKEN": ""}, "SLACK_APP_TOKEN must be set"),
        ({"SLACK_BOT_TOKEN": "xoxb-wrong"}, "refused SLACK_BOT_TOKEN"),
        ({"SLACK_APP_TOKEN": "xapp-wrong"}, "refused SLACK_APP_TOKEN"),
        ({"SLACK_BOT_TOKEN": Sandbox.app_token, "SLACK_APP_TOKEN": Sandbox.bot_token}, "swapped"),
        ({"SLACK_BOT_TOKEN": "xoxp-a-person"}, "Bot User OAuth Token"),
        ({"HILBOT_CHANNEL": ""}, "No channel was given"),
        ({"HILBOT_CHANNEL": "#nowhere"}, "no channel #nowhere"),
        ({"HILBOT_CHANNEL": "#old"}, "archived"),
        ({"HILBOT_CHANNEL": "#uninvited"}, "/invite @hilbot"),
        ({"HILBOT_CHANNEL": "@alice"}, "member id"),
        ({"HILBOT_DATABASE_URL": "hilbot.db"}, "must look like sqlite:///"),
        ({"HILBOT_URL": "localhost:8470"}, "HILBOT_URL must be an address"),
        ({"HILBOT_URL": "http://127.0.0.1:1"}, "HILBOT_TOKEN is not set"),
    ],
)
async def test_a_wrong_setting_fails_the_call(slack, monkeypatch, environment, words):
    slack.add_channel("old", archived=True)
    slack.add_channel("uninvited", bot=False)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)

    with pytest.raises(SetupError, match=words):
        await SlackHandler().ask("Hello?")


async def test_a_missing_scope_is_named_and_the_next_call_tries_afresh(slack, human):
    slack.scopes.remove("users:read")
    with pytest.raises(SetupError, match=r"users:read.*reinstall"):
        await human.ask("Hello?")

    slack.scopes.add("users:read")
    await human.say("Mended.")
    await slack.message("Mended.")


async def test_a_channel_that_refuses_the_post_fails_the_call(slack, human):
    slack.faults.error("chat.postMessage", "restricted_action", times=None)

    with pytest.raises(SetupError, match="restricted_action"):
        await human.ask("Hello?")


async def test_an_address_where_nothing_answers_fails_the_call(slack, monkeypatch):
    monkeypatch.setattr("hilbot.agent.connection.watcher.FIRST_CONTACT_SECONDS", 0.2)
    with (
        connect(url=f"http://127.0.0.1:{free_port()}", token="hil_x") as connection,
        pytest.raises(Unavailable, match="hilbot serve"),
    ):
        await SlackHandler(connection=connection).ask("Hello?")


async def test_a_database_refuses_another_slack_app(slack, human):
    await human.say("Hello")

    with (
        Sandbox() as other,
        connect(api_url=other.api_url) as connection,
        pytest.raises(SetupError, match="another Slack app"),
    ):
        await SlackHandler(connection=connection).say("Hello")


async def test_another_database_on_the_same_app_draws_a_warning(slack, human, tmp_path, caplog):
    await human.say("Hello")

    with connect(database_url=f"sqlite:///{tmp_path}/other.db") as connection:
        await SlackHandler(connection=connection).say("Hello")

    assert [r.levelno for r in caplog.records if "shares the Slack app" in r.message] == [logging.WARNING]


async def test_a_ready_client_is_used_as_it_is_set_up(slack, monkeypatch):
    monkeypatch.delenv("SLACK_BOT_TOKEN")
    monkeypatch.setenv("SLACK_API_URL", f"http://127.0.0.1:{free_port()}/api/")
    with connect(slack_client=AsyncWebClient(slack.bot_token, base_url=slack.api_url)) as connection:
        await SlackHandler(connection=connection).say("Through my client")

    await slack.message("Through my client")


async def test_stray_oauth_and_proxy_settings_lose_no_event(slack, monkeypatch):
    dead_proxy = f"http://127.0.0.1:{free_port()}"
    for name, value in {"SLACK_CLIENT_ID": "", "SLACK_CLIENT_SECRET": "", "HTTPS_PROXY": dead_proxy}.items():
        monkeypatch.setenv(name, value)
    asking = asyncio.create_task(SlackHandler().get_input("Hello?"))

    await slack.alice.reply(await slack.card("Hello?"), "Hi")

    assert await asking == "Hi"


@pytest.mark.parametrize(
    "line", ["HILBOT_CHANNEL=#ops", 'export HILBOT_CHANNEL="#ops"', "hilbot_channel = '#ops'  # ours"]
)
def test_a_dotenv_file_works_and_the_environment_outranks_it(slack, tmp_path, monkeypatch, line):
    (tmp_path / ".env").write_text(f"\ufeff{line}\r\nSLACK_BOT_TOKEN=xoxb-other\r\nOTHER=1\r\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HILBOT_ENV_FILE")
    monkeypatch.delenv("HILBOT_CHANNEL")

    settings = load_settings()

    assert settings.hilbot_channel == "#ops"
    assert settings.slack_bot_token.get_secret_value() == os.environ["SLACK_BOT_TOKEN"]
