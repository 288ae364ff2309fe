import asyncio
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, SecretStr

from tests.harness import audit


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


async def test_a_key_still_replays_them(slack, anyone):
    login = await filled(slack, anyone, key="login")

    assert (await anyone.form("Sign in", Login, key="login")).value == login


async def test_a_form_that_is_never_answered_has_none_to_remove(slack, anyone):
    asking = asyncio.create_task(anyone.form("Sign in", Login))
    await slack.card("Sign in")

    asking.cancel()

    await slack.message("HIL_DECISION withdrawn")
