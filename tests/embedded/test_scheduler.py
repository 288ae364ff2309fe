"""The bot's jobs sleep until they are due or woken."""

import asyncio

import pytest

from hilbot import SlackHandler, Unavailable, connect
from hilbot.bot.scheduler import Scheduler


@pytest.fixture
async def scheduler(timings):
    timings.idle = 3600
    yield (running := Scheduler())
    await running.close()


async def test_a_job_runs_when_it_said_and_outlives_failures(scheduler, caplog):
    answers, finished = [0, Unavailable("Down."), Unavailable("Down."), 0.01, None], asyncio.Event()

    async def job():
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        if not answers:
            finished.set()
        return answer

    scheduler.when_due(job, asyncio.Event())

    await asyncio.wait_for(finished.wait(), 10)
    assert caplog.messages == ["Will try again: Down."]


async def test_a_wake_up_during_a_run_is_kept_and_a_slow_job_delays_no_other(scheduler):
    woken, runs = asyncio.Event(), asyncio.Queue()

    async def job():
        runs.put_nowait(None)
        if runs.qsize() == 1:
            woken.set()

    scheduler.every(0, asyncio.Event().wait)
    scheduler.when_due(job, woken)

    for _ in range(2):
        await asyncio.wait_for(runs.get(), 10)


async def test_deadlines_and_the_audit_channel_need_no_poll(slack, timings, tmp_path, monkeypatch):
    timings.idle, timings.audit_channel = 3600, 0.01
    monkeypatch.setenv("HILBOT_LEASE_SECONDS", "36000")
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "hilbot.toml"))
    (tmp_path / "hilbot.toml").write_text('[audit]\nchannel = "#hil-audit"')
    channel = slack.add_channel("hil-audit")

    async with connect() as connection:
        decision = await SlackHandler("#approvals", connection=connection).approve("pay", timeout=1)

        assert decision.outcome == "timed_out"
        await slack.until(lambda: any(m.channel == channel and "timeout" in m.text for m in slack.messages()))
