import asyncio
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from typing import Any, Literal

import pytest
from pydantic import (
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    Secret,
    SecretStr,
    ValidationError,
    create_model,
    field_validator,
)
from pydantic.json_schema import SkipJsonSchema

from hilbot import InvalidRequest
from hilbot.agent.forms import ModelForm
from tests.harness import audit, kinds


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Everything(BaseModel):
    model_config = ConfigDict(strict=True)

    name: str = Field(alias="fullName", title="Name", description="As on the passport")
    count: int = Field(gt=0)
    ratio: float
    price: Decimal
    urgent: bool
    day: date
    moment: datetime
    colour: Colour
    size: Literal[1, 2]
    colours: set[Colour]
    words: list[str]
    days: list[date]
    note: str | None


class Defaults(BaseModel):
    region: Literal["eu", "us"] = "us"
    retries: int = 3
    dry_run: bool = True
    owner: str | None = "ops"
    tags: list[str] = Field(default_factory=lambda: ["new"])


class Seats(BaseModel):
    name: str
    seats: int

    @field_validator("seats")
    @classmethod
    def _in_pairs(cls, seats):
        if seats % 2:
            raise ValueError("Seats come in pairs")
        return seats


async def opened(slack, text):
    await slack.alice.click(await slack.card(text), "Fill in")
    return await slack.alice.modal()


async def test_every_type_of_field_comes_back_as_itself(slack, anyone):
    asking = asyncio.create_task(anyone.form("Details", Everything))
    modal = await opened(slack, "Details")
    assert "As on the passport" in modal.text
    entries = {
        "Name": "Ada <3",
        "Count": 2,
        "Ratio": 0.5,
        "Price": "12.50",
        "Urgent": "No",
        "Day": "2030-01-31",
        "Moment": "2030-01-31 14:30Z",
        "Colour": "blue",
        "Size": 2,
        "Colours": ["red", "blue"],
        "Words": "a\nb",
        "Days": "2030-01-01\n2030-01-02",
    }

    assert set(await modal.submit(entries | {"Count": 0, "Price": "1,5"})) == {"Count", "Price"}
    assert await modal.submit(entries) == {}

    decision = await asking
    assert decision.value == Everything(
        fullName="Ada <3",
        count=2,
        ratio=0.5,
        price=Decimal("12.50"),
        urgent=False,
        day=date(2030, 1, 31),
        moment=datetime(2030, 1, 31, 14, 30, tzinfo=UTC),
        colour=Colour.BLUE,
        size=2,
        colours={Colour.RED, Colour.BLUE},
        words=["a", "b"],
        days=[date(2030, 1, 1), date(2030, 1, 2)],
        note=None,
    )
    assert (decision.by, kinds()) == (("UALICE",), ["input"])


async def test_defaults_are_filled_in_and_an_optional_one_can_be_cleared(slack, anyone):
    asking = asyncio.create_task(anyone.form("Settings", Defaults))
    modal = await opened(slack, "Settings")
    assert modal.fields == {"Region": "us", "Retries": "3", "Dry Run": "Yes", "Owner": "ops", "Tags": None}

    await modal.submit({"Owner": None})

    assert (await asking).value == Defaults(owner=None)


async def test_what_the_model_refuses_is_asked_again_and_a_key_replays_the_accepted_answer(slack, anyone):
    asking = asyncio.create_task(anyone.form("Booking", Seats, key="booking"))
    await (await opened(slack, "Booking")).submit({"Name": "Ada", "Seats": 3})

    again = await opened(slack, "Seats come in pairs")
    assert again.fields == {"Name": "Ada", "Seats": "3"}
    await again.submit({"Seats": 4})

    assert (await asking).value == Seats(name="Ada", seats=4)
    replay = await anyone.form("Booking", Seats, key="booking")
    assert (replay.value, replay.replayed) == (Seats(name="Ada", seats=4), True)


async def test_a_second_attempt_is_withdrawn_by_the_forms_key(slack, anyone):
    asking = asyncio.create_task(anyone.form("Booking", Seats, key="booking"))
    await (await opened(slack, "Booking")).submit({"Name": "Ada", "Seats": 3})
    await slack.card("Seats come in pairs")

    assert await anyone.withdraw("booking")

    decision = await asking
    assert (decision.outcome, decision.value) == ("withdrawn", None)


def test_a_validator_needs_no_message():
    class Silent(BaseModel):
        name: str

        @field_validator("name")
        @classmethod
        def _never(cls, name):
            raise ValueError

    form = ModelForm(Silent)
    with pytest.raises(ValidationError) as refused:
        form.instance({"name": "Ada"})

    assert "name" in form.findings(refused.value, {"name": "Ada"})


async def test_a_secret_field_reaches_the_agent_and_is_shown_nowhere(slack, anyone):
    class Card(BaseModel):
        holder: str
        pin: SecretStr
        codes: list[SecretStr]
        puk: Secret[int] | None = None
        word: str = Field(repr=False)
        spare: SecretStr = SecretStr("first-spare")

        @field_validator("word")
        @classmethod
        def _long_enough(cls, word):
            if len(word) < 10:
                raise ValueError(f"{word} is too short")
            return word

    secrets = {"Pin": "pin-4821", "Codes": "code-one\ncode-two", "Puk": "918273645546372819", "Word": "zebu"}
    asking = asyncio.create_task(anyone.form("Unlock", Card))
    await (await opened(slack, "Unlock")).submit({"Holder": "Ada", **secrets})
    again = await opened(slack, "[masked] is too short")
    assert {label: value for label, value in again.fields.items() if value} == {"Holder": "Ada"}
    await again.submit(secrets | {"Word": "zebu-crossing"})

    card = (await asking).value
    assert (card.pin.get_secret_value(), card.spare.get_secret_value()) == ("pin-4821", "first-spare")
    await slack.until(lambda: sum('pin: "[masked]"' in m.text for m in slack.messages()) == 4)
    everything = str([call.arguments for call in slack.calls]) + str(audit(None))
    assert "Ada" in everything
    assert [s for s in [*secrets.values(), "code-two", "first-spare"] if s in everything] == []


@pytest.mark.parametrize(
    "declared",
    [
        (Seats, ...),
        (list[Seats], ...),
        (dict[str, int], ...),
        (int | str, ...),
        (Any, ...),
        (bytes, ...),
        (tuple[int, str], ...),
        (list[list[int]], ...),
        (Literal[tuple(range(101))], ...),
        (SkipJsonSchema[str], ...),
        (str, Field(validation_alias=AliasPath("a", 0))),
    ],
)
async def test_a_field_that_a_modal_cannot_show_is_refused_by_name(slack, human, declared):
    with pytest.raises(InvalidRequest, match="field 'odd' of Model"):
        await human.form("Details", create_model("Model", name=(str, ...), odd=declared))
    assert slack.calls == []


@pytest.mark.parametrize("model", [dict, Defaults(), create_model("Empty")])
async def test_a_form_needs_a_model_with_fields(human, model):
    with pytest.raises(InvalidRequest, match=r"model class|no named fields"):
        await human.form("Details", model)
