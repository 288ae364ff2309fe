"""The examples that need no framework."""

import pytest

from tests.adapters.examples import example
from tests.harness import kinds


@pytest.mark.parametrize(
    ("button", "printed"), [("Approve", "Dropped orders_2019\n"), ("Reject", "drop_table did not run")]
)
async def test_a_dangerous_action_waits_for_approval(slack, button, printed):
    async with example("confirm_action.py") as script:
        await slack.alice.click(await script.card(slack, "orders_2019"), button)

        output = await script.output()

    assert output.startswith("Dropped tmp_import\n") and printed in output
    assert kinds() == [button.lower()]


async def test_missing_details_are_gathered_in_a_form(slack):
    async with example("gather_details.py") as script:
        await slack.alice.click(await script.card(slack, "Lisbon"), "Fill in")
        modal = await slack.alice.modal()
        assert "Nights" in await modal.submit({"Leaves": "2030-05-04", "Nights": 99})
        await modal.submit({"Leaves": "2030-05-04", "Nights": 3})

        assert await script.output() == "Booking economy to Lisbon on 2030-05-04, for 3 nights\n"


@pytest.mark.parametrize(("button", "printed"), [("approve", "Paid 420 EUR\n"), ("reject", "Not paid\n")])
async def test_an_expense_is_revised_and_then_decided(slack, button, printed):
    async with example("expense_approval.py") as script:
        await slack.alice.click(await script.card(slack, "480 EUR"), "revise")
        await slack.alice.click(await script.card(slack, "What should change"), "Fill in")
        await (await slack.alice.modal()).submit({"Amount": 420, "Note": "No minibar"})
        await slack.bob.click(await script.card(slack, "420 EUR"), button)

        assert await script.output() == printed
