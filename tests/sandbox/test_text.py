"""What Slack makes of typed text, and whom the bot's text would ping."""

import pytest

from tests.sandbox.blocks import plain, post, rich, section

TYPED = {
    "a < b && c": "a &lt; b &amp;&amp; c",
    "> quoted": "&gt; quoted",
    "see https://x.test/?a=1&b=2.": "see <https://x.test/?a=1&amp;b=2>.",
    "example.com": "<http://example.com|example.com>",
    "read(main.py)": "read(<http://main.py|main.py>)",
    "a@b.com": "<mailto:a@b.com|a@b.com>",
    "@bob and @nobody": "<@UBOB> and @nobody",
    "@oncall @here": "<!subteam^S0ONCALL|@oncall> <!here>",
    "#general #2": "<#C0GENERAL|general> #2",
    "`@bob example.com`": "`@bob <http://example.com|example.com>`",
    "<@UBOT>": "&lt;@UBOT&gt;",
    "  done 🎉 ": "done :tada:",
}


@pytest.mark.parametrize("typed", TYPED)
async def test_typed_text_is_rewritten(slack, bot, events, typed):
    await slack.alice.post("#approvals", typed)

    assert (await events.get())["text"] == TYPED[typed]


async def test_typed_text_comes_with_a_rich_text_copy(slack, bot, events):
    await slack.alice.post("#approvals", "*go* <now> @bob")

    assert (await events.get())["blocks"][0]["elements"][0]["elements"] == [
        {"type": "text", "text": "go", "style": {"bold": True}},
        {"type": "text", "text": " <now> "},
        {"type": "user", "user_id": "UBOB"},
    ]


async def test_raw_text_is_sent_as_it_is(slack, bot, events):
    await slack.alice.post("#approvals", "<tel:123|123> &", raw=True)

    assert (await events.get())["text"] == "<tel:123|123> &"


@pytest.mark.parametrize(
    ("block", "pinged"),
    [
        (section("@channel"), {"channel"}),
        (section("@channel", verbatim=True), set()),
        (section("<!here> `<@UBOB>`", verbatim=True), {"here", "UBOB"}),
        (section("&lt;!here&gt;"), set()),
        ({"type": "markdown", "text": "<@UBOB>"}, {"UBOB"}),
        ({"type": "header", "text": plain("<!here>")}, set()),
        (rich({"type": "text", "text": "<!here> @channel"}), set()),
        (rich({"type": "usergroup", "usergroup_id": "S0ONCALL"}), {"S0ONCALL"}),
    ],
)
async def test_who_a_block_pings(slack, api, block, pinged):
    await post(api, block)

    assert slack.messages()[0].mentions == pinged


async def test_the_notification_text_pings_too(slack, api):
    await post(api, section("Calm"), text="<!everyone> @here")

    assert slack.messages()[0].mentions == {"everyone"}


async def test_labels_come_back_escaped(slack, api):
    posted = await post(api, {"type": "header", "text": plain("a < b & c")})

    assert posted["message"]["blocks"][0]["text"]["text"] == "a &lt; b &amp; c"
    assert slack.messages()[0].text == "a < b & c"
