"""Block Kit's limits: the largest thing that fits is taken, and one more is refused."""

import pytest

from tests.sandbox.blocks import actions, button, field, modal, option, plain, post, refusal, rich, section


def select(options):
    return actions({"type": "static_select", "options": options})


def confirming(**words):
    parts = {"title": "t", "text": "t", "confirm": "y", "deny": "n"} | words
    return actions(button("Go", confirm={part: plain(text) for part, text in parts.items()}))


MESSAGE_LIMITS = {
    "blocks": (50, lambda n: [{"type": "divider"}] * n),
    "section": (3000, lambda n: [section("x" * n)]),
    "section once escaped": (600, lambda n: [section("&" * n)]),
    "section in UTF-16": (1500, lambda n: [section("😀" * n)]),
    "fields": (10, lambda n: [{"type": "section", "fields": [plain("x")] * n}]),
    "field": (2000, lambda n: [{"type": "section", "fields": [plain("x" * n)]}]),
    "header": (150, lambda n: [{"type": "header", "text": plain("x" * n)}]),
    "context": (10, lambda n: [{"type": "context", "elements": [plain("x")] * n}]),
    "actions": (25, lambda n: [actions(*(button(f"b{i}") for i in range(n)))]),
    "button text": (75, lambda n: [actions(button("x" * n))]),
    "button value": (2000, lambda n: [actions(button("Go", value="x" * n))]),
    "action_id": (255, lambda n: [actions(button("Go", action_id="x" * n))]),
    "block_id": (255, lambda n: [{"type": "divider", "block_id": "x" * n}]),
    "options": (100, lambda n: [select([option(str(i)) for i in range(n)])]),
    "option text": (75, lambda n: [select([{"text": plain("x" * n), "value": "v"}])]),
    "option value": (75, lambda n: [select([{"text": plain("x"), "value": "v" * n}])]),
    "confirm title": (100, lambda n: [confirming(title="x" * n)]),
    "confirm text": (300, lambda n: [confirming(text="x" * n)]),
    "confirm button": (30, lambda n: [confirming(deny="x" * n)]),
}
VIEW_LIMITS = {
    "blocks": (100, lambda n: modal(*[{"type": "divider"}] * n)),
    "title": (24, lambda n: modal(title="x" * n)),
    "private_metadata": (3000, lambda n: modal() | {"private_metadata": "x" * n}),
    "initial_value": (3000, lambda n: modal(field("A", "plain_text_input", initial_value="x" * n))),
    "placeholder": (150, lambda n: modal(field("A", "plain_text_input", placeholder=plain("x" * n)))),
    "radios": (10, lambda n: modal(field("A", "radio_buttons", options=[option(str(i)) for i in range(n)]))),
}
MALFORMED = {
    "must be more than 0": [section("")],
    "must provide at least 1": [rich()],
    '`block_id` "a" already exists': [{"type": "divider", "block_id": "a"}] * 2,
    '`action_id` "go" already exists': [actions(button("Go"), button("Go"))],
    '`value` "a" already exists': [select([option("A"), option("a")])],
    "unsupported type: mrkdwn": [{"type": "header", "text": {"type": "mrkdwn", "text": "x"}}],
    "invalid additional property: colour": [{"type": "divider", "colour": "red"}],
}


def validate(api, view):
    return api.api_call("blocks.validate", json={"view": view})


@pytest.mark.parametrize("name", MESSAGE_LIMITS)
async def test_a_message_limit(api, name):
    most, blocks = MESSAGE_LIMITS[name]

    assert (await post(api, *blocks(most)))["ok"]
    assert (await refusal(post(api, *blocks(most + 1))))["error"] == "invalid_blocks"


@pytest.mark.parametrize("name", VIEW_LIMITS)
async def test_a_view_limit(api, name):
    most, view = VIEW_LIMITS[name]

    assert (await validate(api, view(most)))["ok"]
    assert (await refusal(validate(api, view(most + 1))))["error"] == "invalid_view"


@pytest.mark.parametrize("problem", MALFORMED)
async def test_a_refusal_says_what_is_wrong(slack, api, problem):
    refused = await refusal(post(api, *MALFORMED[problem]))

    assert problem in refused["response_metadata"]["messages"][0]
    assert slack.messages() == []


async def test_blocks_are_also_limited_together(api):
    assert (await refusal(post(api, *[section("x" * 3000)] * 4)))["error"] == "msg_blocks_too_long"
    assert (await refusal(validate(api, modal(*[section("x" * 3000)] * 90))))["error"] == "view_too_large"


async def test_a_modal_with_an_input_needs_a_submit_button(api):
    view = modal(field("A", "plain_text_input"))
    del view["submit"]

    assert "must define `submit`" in str((await refusal(validate(api, view))).data)


async def test_long_text_is_cut_in_a_post_and_refused_in_an_update(api):
    posted = await post(api, text="x" * 40_001)
    update = api.chat_update(channel=posted["channel"], ts=posted["ts"], text="x" * 4001)

    assert len(posted["message"]["text"]) == 40_000
    assert (await refusal(update))["error"] == "msg_too_long"
