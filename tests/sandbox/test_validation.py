import pytest
from slack_sdk.errors import SlackApiError

BROKEN = [{"type": "divider"}, {"type": "header"}]


@pytest.mark.parametrize(
    ("argument", "value", "pointer"),
    [
        ("blocks", BROKEN, "/1"),
        ("message", {"blocks": BROKEN}, "/blocks/1"),
        ("view", {"type": "home", "blocks": BROKEN}, "/blocks/1"),
    ],
)
async def test_the_validator_points_at_what_is_wrong(api, argument, value, pointer):
    with pytest.raises(SlackApiError) as refused:
        await api.blocks_validate(**{argument: value})

    assert refused.value.response["error"] == f"invalid_{argument}"
    assert refused.value.response["errors"] == [
        {"code": "missing_field", "message": "missing required field: text", "pointer": pointer}
    ]


@pytest.mark.parametrize("given", [{}, {"blocks": BROKEN[:1], "message": {"blocks": BROKEN[:1]}}])
async def test_the_validator_takes_exactly_one_payload(api, given):
    with pytest.raises(SlackApiError, match="invalid_arguments"):
        await api.blocks_validate(**given)
