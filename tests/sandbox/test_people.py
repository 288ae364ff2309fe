"""What people do reaches a real Bolt app, and its answers reach them."""

import asyncio
import datetime

import pytest

from tests.sandbox.blocks import actions, button, field, modal, option, plain, post, refusal, section

FORM = modal(
    field("Reason", "plain_text_input", max_length=20),
    field("Amount", "number_input", is_decimal_allowed=False, initial_value="5", min_value="1"),
    field("Region", "static_select", options=[option("EU"), option("US")], initial_option=option("EU")),
    field("Tags", "multi_static_select", optional=True, options=[option("A"), option("B")]),
    field("Urgent", "checkboxes", optional=True, options=[option("Yes")]),
    field("Due", "datepicker", optional=True),
)


@pytest.fixture
async def form(slack, api, bot):
    @bot.action("edit")
    async def open_form(ack, body, client):
        await ack()
        await client.views_open(trigger_id=body["trigger_id"], view=FORM)

    await post(api, actions(button("Edit")))
    await slack.alice.click(await slack.card(), "Edit")
    return await slack.alice.modal()


async def test_a_click_names_the_person_the_message_and_the_value(slack, api, bot):
    clicks = asyncio.Queue()

    @bot.action("go")
    async def go(ack, body):
        clicks.put_nowait(body)
        await ack()

    await post(api, section("Deploy?"), actions(button("Go", value="1")))
    card = await slack.card("Deploy?")

    assert await slack.outsider.click(card, "Go")
    body = await clicks.get()
    assert (body["user"]["id"], body["user"]["team_id"]) == ("UOUTSIDER", "T0OUTSIDE")
    assert body["container"]["message_ts"] == card.ts
    assert body["actions"][0]["value"] == "1"


async def test_an_option_is_picked_by_its_label(slack, api, bot):
    @bot.action("region")
    async def pick(ack, action, respond):
        await ack()
        await respond(f"Picked {action['selected_option']['value']}", replace_original=False)

    await post(api, actions({"type": "static_select", "action_id": "region", "options": [option("EU")]}))
    await slack.bob.click(await slack.card(), "EU")

    assert await slack.bob.private_notice() == "Picked eu"


async def test_a_response_url_overwrites_the_card_by_default_and_works_five_times(slack, api, bot):
    statuses = []

    @bot.action("go")
    async def go(ack, respond):
        await ack()
        statuses.extend([(await respond("Gone")).status_code for _ in range(6)])

    await post(api, actions(button("Go")))
    card = await slack.card()
    await slack.bob.click(card, "Go")

    assert await slack.until(lambda: statuses) == [200] * 5 + [404]
    assert (card.text, card.buttons) == ("Gone", [])


async def test_stale_buttons_can_be_clicked(slack, api, bot):
    values = []

    @bot.action("go")
    async def go(ack, action):
        values.append(action["value"])
        await ack()

    await post(api, actions(button("Go", value="first")))
    card = await slack.card()
    old = card.snapshot()
    await api.chat_update(
        channel=card.channel, ts=card.ts, text="2", blocks=[actions(button("Go", value="last"))]
    )
    await api.chat_update(channel=card.channel, ts=card.ts, text="Done")
    await slack.alice.click(old, "Go")
    await slack.alice.click(card, "Go")

    assert (old.buttons, card.buttons) == (["Go"], [])
    assert values == ["first", "last"]


async def test_a_modal_submits_every_kind_of_field(bot, form):
    submitted = {}

    @bot.view("form")
    async def save(ack, view):
        submitted.update({key: state["value"] for key, state in view["state"]["values"].items()})
        await ack()

    assert form.fields == {
        "Reason": None,
        "Amount": "5",
        "Region": "EU",
        "Tags": [],
        "Urgent": [],
        "Due": None,
    }
    values = {
        "Reason": "a < b",
        "Region": "US",
        "Tags": ["B"],
        "Urgent": True,
        "Due": datetime.date(2030, 1, 2),
    }

    assert await form.submit(values) == {}
    assert form.closed
    assert submitted == {
        "reason": {"type": "plain_text_input", "value": "a < b"},
        "amount": {"type": "number_input", "value": "5"},
        "region": {"type": "static_select", "selected_option": option("US")},
        "tags": {"type": "multi_static_select", "selected_options": [option("B")]},
        "urgent": {"type": "checkboxes", "selected_options": [option("Yes")]},
        "due": {"type": "datepicker", "selected_date": "2030-01-02"},
    }


@pytest.mark.parametrize(
    ("label", "value", "error"),
    [
        ("Reason", " ", "required"),
        ("Reason", "x" * 21, "no more than 20"),
        ("Amount", "many", "a number"),
        ("Amount", 1.5, "whole number"),
        ("Amount", 0, "at least 1"),
        ("Due", "2030-02-30", "valid date"),
    ],
)
async def test_the_client_checks_fields_before_the_app_hears(form, label, value, error):
    errors = await form.submit({"Reason": "why", label: value})

    assert list(errors) == [label]
    assert error in errors[label]


async def test_a_modal_follows_the_apps_errors_and_updates(bot, form):
    answers = [
        {"response_action": "errors", "errors": {"reason": "Say more"}},
        {"response_action": "errors", "errors": {"nowhere": "Lost"}},
        {"response_action": "update", "view": modal(section("Thanks"), title="Saved")},
    ]

    @bot.view("form")
    async def save(ack):
        await ack(**answers.pop(0))

    assert await form.submit({"Reason": "x"}) == {"Reason": "Say more"}
    with pytest.raises(AssertionError, match="errors must name input blocks"):
        await form.submit({"Reason": "x"})
    assert await form.submit({"Reason": "x"}) == {}
    assert (form.title, form.text, form.closed) == ("Saved", "Thanks", False)


async def test_a_trigger_works_once(slack, api, form):
    used = next(call for call in slack.calls if call.method == "views.open").arguments["trigger_id"]

    assert (await refusal(api.views_open(trigger_id=used, view=FORM)))["error"] == "exchanged_trigger_id"
    assert (await refusal(api.views_open(trigger_id="1.2", view=FORM)))["error"] == "invalid_trigger_id"


async def test_a_trigger_expires(slack, api, bot, monkeypatch):
    monkeypatch.setattr("hilbot.sandbox.client.TRIGGER_SECONDS", -1)
    triggers = []

    @bot.action("edit")
    async def note(ack, body):
        triggers.append(body["trigger_id"])
        await ack()

    await post(api, actions(button("Edit")))
    await slack.alice.click(await slack.card(), "Edit")

    assert (await refusal(api.views_open(trigger_id=triggers[0], view=FORM)))["error"] == "expired_trigger_id"


async def test_app_home_is_published_when_opened(slack, bot):
    @bot.event("app_home_opened")
    async def publish(event, client):
        view = {"type": "home", "blocks": [section(f"<https://x.test/1|Waiting> for <@{event['user']}>")]}
        await client.views_publish(user_id=event["user"], view=view)

    home = await slack.carol.home()

    assert (home.text, home.links) == ("Waiting for @carol", ["https://x.test/1"])


async def test_a_slash_command_is_answered_in_the_ack_or_later(slack, bot):
    @bot.command("/hilbot")
    async def answer(ack, respond, command):
        if command["text"]:
            await ack()
            await respond(command["text"])
        else:
            await ack(blocks=[{"type": "header", "text": plain("Nothing waits")}])

    assert (await slack.alice.slash("/hilbot")).text == "Nothing waits"
    assert (await slack.alice.slash("/hilbot later")).text == "later"
    with pytest.raises(AssertionError, match="not a command that outsider can run"):
        await slack.outsider.slash("/hilbot")


async def test_replies_carry_slacks_marks(slack, bot, events):
    root = await slack.alice.post("#approvals", "Start")
    await events.get()

    await slack.bob.reply(root, "yes")
    typed = await events.get()
    assert (typed["thread_ts"], typed["channel_type"], typed["user"]) == (root.ts, "channel", "UBOB")
    assert not {"subtype", "bot_id"} & typed.keys()

    await slack.bob.reply(root, "yes", broadcast=True)
    assert (await events.get())["subtype"] == "thread_broadcast"

    shared = await slack.bob.reply(root, "", file=("a.txt", b"hi"))
    assert (await events.get())["subtype"] == "file_share"
    assert shared.files == {"a.txt": b"hi"}

    await slack.bob.reply(root, "yes", via_app=True)
    by_app = await events.get()
    assert (by_app["user"], by_app["bot_id"], by_app.get("client_msg_id")) == ("UBOB", "B0OTHER", None)

    await slack.outsider.reply(root, "yes")
    outside = await events.get()
    assert (outside["team"], outside["user_team"]) == ("T0SANDBOX", "T0OUTSIDE")


async def test_edits_and_deletions_are_hidden_events(slack, bot, events):
    root = await slack.alice.post("#approvals", "Start")
    reply = await slack.bob.reply(root, "no")
    await slack.bob.edit(reply, "yes")
    await slack.alice.delete(root)
    await slack.bob.delete(reply)

    _, _, edit, tombstone, deletion = [await events.get() for _ in range(5)]
    assert (edit["previous_message"]["text"], edit["message"]["text"]) == ("no", "yes")
    assert edit["message"]["edited"]["user"] == "UBOB"
    assert (tombstone["subtype"], tombstone["message"]["subtype"]) == ("message_changed", "tombstone")
    assert (deletion["subtype"], deletion["deleted_ts"]) == ("message_deleted", reply.ts)
    assert root.deleted
    assert slack.messages() == []


async def test_people_cannot_do_what_slack_would_not_let_them(slack):
    slack.add_channel("secret", private=True, members=[slack.alice])
    message = await slack.alice.post("#secret", "Hello")

    with pytest.raises(AssertionError, match="bob is not in #secret"):
        await slack.bob.reply(message, "Hi")
    with pytest.raises(AssertionError, match="only their own"):
        await slack.bob.edit(message, "Hi")
    with pytest.raises(AssertionError, match="empty message"):
        await slack.alice.reply(message, " ")
