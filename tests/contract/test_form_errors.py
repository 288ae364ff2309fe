"""What a form's model would refuse: caught in the modal if it can be, and else shown as refused."""

import asyncio
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator

from hilbot.audit.words import headline
from tests.contract.test_forms import opened
from tests.harness import audit, kinds


class Order(BaseModel):
    weight: float = Field(gt=0, lt=1)
    price: Decimal = Field(gt=0, decimal_places=2)
    boxes: int = Field(multiple_of=6)
    code: str = Field(pattern=r"^[A-Z]*_\d*$")
    tags: list[Annotated[str, Field(max_length=3)]]


class Login(BaseModel):
    usr: str = Field(title="Your name")
    pin: SecretStr | None = None

    @field_validator("usr")
    @classmethod
    def _known(cls, name):
        if name == "Eve":
            raise ValueError("Use a name like *_a_*")
        return name

    @model_validator(mode="after")
    def _has_pin(self):
        if self.pin is None:
            raise ValueError("A PIN is needed today")
        return self


async def test_the_modal_checks_what_the_model_declares(slack, anyone):
    asking = asyncio.create_task(anyone.form("Order", Order))
    modal = await opened(slack, "Order")
    assert "More than 0. Less than 1." in modal.text

    assert await modal.submit(
        {"Weight": 0, "Price": "1.005", "Boxes": 7, "Code": "x", "Tags": "a\nlong"}
    ) == {
        "Weight": "Enter more than 0.",
        "Price": "Enter a multiple of 0.01.",
        "Boxes": "Enter a multiple of 6.",
        "Code": r"Enter text that matches ^[A-Z]*_\d*$",
        "Tags": "Too many characters: the most is 3.",
    }
    assert (
        await modal.submit({"Weight": 0.5, "Price": "19.99", "Boxes": 12, "Code": "A_1 ", "Tags": "a"}) == {}
    )
    assert ((await asking).value.code, kinds()) == ("A_1", ["input"])


async def test_a_refused_submission_is_marked_and_its_errors_stand_on_their_fields(slack, anyone):
    asking = asyncio.create_task(anyone.form("Sign in", Login, key="login"))
    first = await slack.card("Sign in")
    await (await opened(slack, "Sign in")).submit({"Your name": "Eve", "Pin": "4821"})

    await slack.until(lambda: "Refused: the submission by alice" in first.text)
    assert "Answered" not in first.text + first.notification
    again = await opened(slack, "not accepted")
    assert "Your name: Use a name like *_a_*" in again.text and "usr" not in again.text
    hints = [block["hint"]["text"] for block in again._view.wire["blocks"] if block["type"] == "input"]
    assert "Use a name like" in hints[0] and "Type this again" in hints[1]
    await again.submit({"Your name": "Ada"})
    await (await opened(slack, "A PIN is needed today")).submit({"Pin": "4821"})

    assert (await asking).value.usr == "Ada"
    assert kinds() == ["input", "refused", "input", "refused", "input"]
    assert "Answered" not in map(headline, audit())
