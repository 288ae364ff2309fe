import asyncio
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pydantic import BaseModel, SecretStr, field_validator

from hilbot import Pending, RunStopped, SlackHandler, connect
from hilbot.agent.connection.client import Client
from hilbot.core.sealing import unsealed
from hilbot.store import requests
from tests.harness import Clock, audit, opened_store


class Login(BaseModel):
    user: str
    pin: SecretStr
    password: str


async def filled(slack, human, **options):
    asking = asyncio.create_task(human.form("Sign in", Login, **options))
    await slack.alice.click(await slack.card("Sign in"), "Fill in")
    await (await slack.alice.modal()).submit({"User": "ingrid", "Pin": "hunter2", "Password": "hunter3"})
    return (await asking).value


def database_bytes():
    path = Path(os.environ["HILBOT_DATABASE_URL"].removeprefix("sqlite:///"))
    with closing(sqlite3.connect(path)) as database:
        return database.serialize()


async def test_secret_answers_are_removed_once_the_agent_has_had_them(slack, anyone):
    login = await filled(slack, anyone)

    assert (login.pin.get_secret_value(), login.password) == ("hunter2", "hunter3")
    stored = database_bytes()
    assert b"ingrid" in stored and b"hunter2" not in stored and b"hunter3" not in stored
    assert audit()[0].data["value"] == {"user": "ingrid", "pin": "[masked]", "password": "[masked]"}


async def submit(slack, words, values):
    await slack.alice.click(await slack.card(words), "Fill in")
    await (await slack.alice.modal()).submit(values)


async def test_a_key_keeps_none_and_its_replay_asks_again(slack, anyone):
    assert (await filled(slack, anyone, key="login")).password == "hunter3"
    assert b"hunter" not in database_bytes()

    again = asyncio.create_task(anyone.form("Sign in", Login, key="login"))
    await submit(slack, "were not kept", {"User": "ingrid", "Pin": "hunter4", "Password": "hunter5"})

    assert ((await again).value.password, (await again).replayed) == ("hunter5", False)
    assert b"hunter" not in database_bytes()


async def test_they_wait_for_an_agent_that_comes_back_later(slack, connection):
    human = SlackHandler("#approvals", run_id="job", wait=False, connection=connection)
    with pytest.raises(Pending):
        await human.form("Sign in", Login, key="login")
    await submit(slack, "Sign in", {"User": "ingrid", "Pin": "hunter2", "Password": "hunter3"})
    assert b"hunter" not in database_bytes()

    taken = await human.form("Sign in", Login, key="login")

    assert (taken.value.pin.get_secret_value(), taken.value.password) == ("hunter2", "hunter3")
    assert stored(taken.request_id).sealed == {}


def stored(request_id):
    with opened_store() as store:
        return store.read(lambda tx: requests.get(tx, request_id))


async def test_those_that_no_agent_collects_go_after_a_week(slack):
    clock = Clock()
    async with connect(clock=clock) as connection:
        human = SlackHandler("#approvals", run_id="job", wait=False, connection=connection)
        with pytest.raises(Pending) as pending:
            await human.form("Sign in", Login, key="login")
        await submit(slack, "Sign in", {"User": "ingrid", "Pin": "hunter2", "Password": "hunter3"})
        assert all(stored(pending.value.request_id).sealed.values())

        clock.skipped = 7 * 86_400
        await slack.until(lambda: stored(pending.value.request_id).secrets_removed)

        request = stored(pending.value.request_id)
        late = unsealed(request.state(), request.sealed, b"").decision
        assert not any(request.sealed.values()) and (late.outcome, late.value) == ("withdrawn", None)
        with pytest.raises(Pending):
            await human.form("Sign in", Login, key="login")
        await slack.card("were not kept")


async def test_a_caller_who_hears_of_them_too_late_asks_again(slack, connection, monkeypatch):
    human, opening = SlackHandler("#approvals", run_id="job", wait=False, connection=connection), Client.open
    with pytest.raises(Pending):
        await human.form("Sign in", Login, key="login")
    await submit(slack, "Sign in", {"User": "ingrid", "Pin": "hunter2", "Password": "hunter3"})
    taken = await human.form("Sign in", Login, key="login")

    async def late(client, new):
        monkeypatch.setattr(Client, "open", opening)
        return await opening(client, new.model_copy(update={"id": taken.request_id}))

    monkeypatch.setattr(Client, "open", late)
    with pytest.raises(Pending):
        await human.form("Sign in", Login, key="login")


class Strict(Login):
    @field_validator("user")
    @classmethod
    def known(cls, user):
        if user != "ingrid":
            raise ValueError(f"There is no {user}")
        return user


@pytest.mark.parametrize("how", ["withdrawn", "stopped"])
async def test_a_refused_attempt_is_forgotten_when_its_form_is_given_up(slack, anyone, how):
    asking = asyncio.create_task(anyone.form("Sign in", Strict, key="login"))
    await submit(slack, "Sign in", {"User": "ingrit", "Pin": "hunter2", "Password": "hunter3"})
    card = await slack.card("There is no ingrit")

    if how == "withdrawn":
        asking.cancel()
        assert await anyone.withdraw("login")
    else:
        await slack.alice.reply(card, "stop run")
        with pytest.raises(RunStopped):
            await asking

    assert b"hunter" not in database_bytes()


async def test_a_refused_attempt_is_resumed_and_then_forgotten(slack, connection):
    human = SlackHandler("#approvals", run_id="job", wait=False, connection=connection)
    for words, wrong in [("Sign in", "ingrit"), ("were not kept", "ingred")]:
        for card, user in [(words, wrong), (f"There is no {wrong}", "ingrid")]:
            with pytest.raises(Pending):
                await human.form("Sign in", Strict, key="login")
            await submit(slack, card, {"User": user, "Pin": "hunter2", "Password": "hunter3"})

        assert (await human.form("Sign in", Strict, key="login")).value.password == "hunter3"
        assert b"hunter" not in database_bytes()


async def test_a_key_replays_an_answer_that_holds_no_secret(slack, anyone):
    class Swap(BaseModel):
        token: str
        password: str | None = None

    asking = asyncio.create_task(anyone.form("Swap what?", Swap, key="swap"))
    await submit(slack, "Swap what?", {"Token": "ETH"})

    assert (
        (await asking).value == (await anyone.form("Swap what?", Swap, key="swap")).value == Swap(token="ETH")
    )


async def test_a_form_that_is_never_answered_has_none_to_remove(slack, anyone):
    asking = asyncio.create_task(anyone.form("Sign in", Login))
    await slack.card("Sign in")

    asking.cancel()

    await slack.message("HIL_DECISION withdrawn")
