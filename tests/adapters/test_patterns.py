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


@pytest.mark.parametrize(
    ("button", "printed"),
    [("Approve", "Paid 480 EUR\n"), ("Edit", "Paid 420 EUR\n"), ("Reject", "Not paid\n")],
)
async def test_an_expense_is_decided_by_someone_other_than_its_claimant(slack, button, printed):
    async with example("expense_approval.py", slack.alice.id) as script:
        card = await script.card(slack, "480")
        await slack.alice.click(card, "Approve")
        assert "requester" in await slack.alice.private_notice()

        await slack.bob.click(card, button)
        if button == "Edit":
            modal = await slack.bob.modal()
            assert await modal.submit({"amount": "-420"})
            await modal.submit({"amount": "420"})

        assert await script.output() == printed
