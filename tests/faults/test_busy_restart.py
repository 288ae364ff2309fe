"""After a gap, more runs make calls than Slack lets the bot read threads."""

import pytest

from hilbot import SlackHandler, Unavailable, connect
from hilbot.slack.client.api import SlackFailure
from hilbot.store import threads
from tests.harness import ServerInThread, opened_store, outbox_size


@pytest.mark.parametrize(("is_queued", "words"), [(True, "waiting its turn"), (False, "hilbot doctor")])
async def test_an_allowed_call_is_told_why_its_thread_is_unread(
    slack, tmp_path, monkeypatch, is_queued, words
):
    (tmp_path / "hilbot.toml").write_text('[[allow]]\nname = "reads"\naction = "read"')
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "hilbot.toml"))

    async def has_turn():
        return not is_queued

    async def refuse(_):
        raise SlackFailure("conversations.replies", "not_in_channel")

    with ServerInThread() as server:
        async with connect(url=server.url, token=server.token()) as connection:
            human = SlackHandler(connection=connection)
            await human.say("Working")
            await slack.until(lambda: not outbox_size())
            with monkeypatch.context() as patch:
                patch.setattr("hilbot.agent.connection.watcher.RESTART_SECONDS", 0)
                patch.setattr(server.bot.intake.reads, "wait", has_turn)
                patch.setattr(server.bot.intake, "read_back", refuse)
                with opened_store() as store:
                    store.write(threads.mark_gaps)
                with pytest.raises(Unavailable, match=words):
                    await human.approve("read", {})
                with pytest.raises(Unavailable, match=words):  # It would be claimed as it opens.
                    await human.authorize("read", {})

            assert (await human.approve("read", {})).approved
