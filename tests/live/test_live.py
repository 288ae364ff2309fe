"""`hilbot doctor --live` against the sandbox, with a scripted person."""

import asyncio
import os
import signal
from pathlib import Path

import pytest

from hilbot.cli.live import CHECKS, check_live, gallery, samples, threads, tour
from hilbot.cli.live.live_check import without_secrets
from hilbot.sandbox.api import content
from hilbot.settings import load_settings
from hilbot.slack.render.blocks import Drawn
from tests import forked
from tests.harness import audit, hilbot
from tests.live import person


async def run_check(acting=None, wait=60, **settings):
    found = []
    checking = check_live(load_settings(**settings), found.append, lambda _: None, wait)
    async with asyncio.TaskGroup() as group:
        group.create_task(checking)
        if acting:
            await acting
    assert sorted(finding.check for finding in found) == sorted(CHECKS)
    return {finding.check: finding for finding in found}


def having(verdict, found):
    return {check for check, finding in found.items() if finding.verdict == verdict}


def left_by_the_bot(slack):
    return [m for m in slack.messages() if m.user != slack.alice.id and "was deleted" not in m.text]


async def test_every_check_passes_and_leaves_nothing(slack, human, tmp_path):
    await human.say("An earlier run")
    earlier = await slack.message("An earlier run")
    await asyncio.to_thread(human.connection.close)
    record = audit(None)
    (rules := tmp_path / "hilbot.toml").write_text('[[deny]]\naction = "*"\n[audit]\nchannel = "#general"')

    found = await run_check(person.follow_the_steps(slack), hilbot_config=rules, hilbot_broadcast=False)

    del found["Log"]  # A slow machine can make the bot warn.
    assert [finding for finding in found.values() if finding.verdict != "ok"] == []
    assert "took 10,000 characters of blocks, and refused 12,000" in found["Size"].text
    assert "so 4 remain" in found["Clean-up"].text and "my-private-words" not in str(found)
    assert left_by_the_bot(slack) == [earlier] and audit(None) == record
    assert "Nothing is waiting" in slack.alice.current_home.text
    assert [call.result["ok"] for call in slack.calls if call.method == "files.delete"] == [True]


async def test_it_tells_where_slack_differs_and_what_was_not_tried(slack, monkeypatch):
    def clicking(label):
        return lambda slack, card: slack.alice.click(card, label)

    async def answer_in_the_modal(slack, card):
        modal = await person.open_dialog(slack, card, "Answer")
        await modal.submit(dict.fromkeys(modal.fields, "done"))

    async def other_form(slack, card):
        await (await person.open_dialog(slack, card, "Fill in")).submit({"Count": 4})

    monkeypatch.setattr(content, "MOST_BLOCK_TEXT", 7000)
    monkeypatch.setattr(samples, "draw_help", lambda *_, **__: Drawn("x", [{"type": "header"}]))
    monkeypatch.setattr(gallery.Scrubber, "thread", lambda *_: asyncio.sleep(0))
    slack.scopes.remove("files:write")
    slack.faults.error("chat.update", "invalid_blocks")
    steps = [person.click, clicking(tour.IN_THREAD), answer_in_the_modal]
    steps += [clicking("Approve"), other_form, clicking("Stop"), clicking("Approve all"), clicking("Finish")]
    steps += [person.skip, person.skip]

    found = await run_check(person.follow_the_steps(slack, steps, opens_dialogs=False))

    assert having("ok", found) == {"Set-up", "Click", "Clean-up"}
    assert having("FAIL", found) == {"Blocks", "Posts", "Cards", "Erasure"}
    assert "/hilbot help (missing required field: text at /0)" in found["Blocks"].text
    assert "aside:" in found["//"].text and "count" in found["Form"].text
    assert left_by_the_bot(slack) == []


async def test_with_nobody_there_it_runs_the_rest_and_cleans_up_through_faults(slack):
    slack.faults.lose_response("chat.postMessage")
    slack.faults.rate_limit("chat.delete", retry_after=0)
    slack.faults.error("blocks.validate", "unknown_method")

    found = await run_check(wait=0.3)

    assert having("FAIL", found) == {"Click"} and "Interactivity" in found["Click"].text
    assert found["Blocks"].verdict == "warn" and {"Posts", "Size", "Clean-up"} <= having("ok", found)
    assert slack.messages() == []


async def walk_away(_):
    raise TimeoutError


@pytest.mark.parametrize("mistyped", ["hello", "/ hello"])
async def test_a_persons_slips_are_not_blamed_on_the_set_up(slack, monkeypatch, mistyped):
    async def forget_the_slashes(slack, card):
        await slack.alice.reply(card, mistyped)

    for step in ("_approval", "_form"):
        monkeypatch.setattr(tour.Tour, step, walk_away)
    steps = [person.click, person.broadcast, forget_the_slashes]

    found = await run_check(person.follow_the_steps(slack, steps, opens_dialogs=False))

    assert found["Reply"].verdict == "warn" and "1 remains" in found["Clean-up"].text
    assert "Earlier clicks did" in found["Form"].text and "Interactivity" not in found["Form"].text


async def test_a_sample_says_what_it_is_and_a_home_that_never_showed_is_put_down_to_events(
    slack, monkeypatch
):
    async def passed(_):
        return "ok", ""

    async def click_samples(slack, card):
        for label in ("Approve", "Approve all"):
            await slack.until(lambda label=label: having_button(label), timeout=60)
            await slack.alice.click(having_button(label)[0], label)
            assert "is a sample" in await slack.alice.private_notice()
        await person.click(slack, card)

    def having_button(label):
        return [message for message in slack.messages() if label in message.buttons]

    for step in ("_broadcast", "_reply", "_approval", "_form", "_review", "_batch", "_pdf", "_table"):
        monkeypatch.setattr(tour.Tour, step, passed)
    monkeypatch.setattr(tour.Tour, "_home", walk_away)

    found = await run_check(person.follow_the_steps(slack, [click_samples]))

    assert "Event Subscriptions" in found["Home"].text and "other hilbot" not in found["Home"].text


async def test_a_file_that_cannot_be_deleted_is_named_and_the_rest_goes(slack, monkeypatch):
    slack.faults.error("files.delete", "cant_delete_file", times=None)
    for step in ("_approval", "_form"):
        monkeypatch.setattr(tour.Tour, step, walk_away)

    found = await run_check(person.follow_the_steps(slack, person.STEPS[:3], opens_dialogs=False))

    assert found["Clean-up"].verdict == "FAIL" and "sample.txt" in found["Clean-up"].text
    assert left_by_the_bot(slack) == []


async def test_a_message_that_cannot_be_deleted_is_linked_and_the_rest_goes(slack):
    slack.faults.error("chat.delete", "cant_delete_message")

    async def stop():
        await slack.alice.reply(await person.card_of(slack, 1), "stop run: my-private-words")

    found = await run_check(stop())

    assert found["Click"][::2] == ("FAIL", "The run was stopped.") and found["Clean-up"].verdict == "FAIL"
    assert slack.messages()[0].permalink.partition("?")[0] in found["Clean-up"].text
    assert len(left_by_the_bot(slack)) == 2  # The reply, and the root by which it is found.


@pytest.mark.parametrize(("presses", "verdict"), [(1, "ok"), (2, "FAIL")])
async def test_only_a_second_ctrl_c_ends_the_clean_up_and_the_first_says_so(
    slack, monkeypatch, presses, verdict
):
    monkeypatch.setattr(tour.Tour, "_click", walk_away)
    deleting, found, told = slack.faults.hold("chat.delete"), [], []
    checking = asyncio.create_task(check_live(load_settings(), found.append, told.append, 60))
    await slack.until(lambda: any(call.method == "chat.delete" for call in slack.calls), timeout=60)

    checking.cancel()
    await slack.until(lambda: "A second Ctrl-C" in told[-1])
    if presses == 2:
        checking.cancel()
        await asyncio.wait([checking])
    deleting.release()
    await asyncio.wait([checking])

    assert checking.cancelled() and [each.verdict for each in found if each.check == "Clean-up"] == [verdict]
    assert (slack.messages() == []) == (verdict == "ok")


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--live", "--timeout", "0"], "leaves no time"), (["--channel", ""], "name is empty")],
)
async def test_an_empty_option_is_refused_before_anything_is_posted(slack, options, words):
    code, out, err = await hilbot("doctor", *options)

    assert code == 2 and words in out + err
    assert not any(call.method == "chat.postMessage" for call in slack.calls)


def test_one_message_is_singular():
    assert threads._cleaned(1, 0) == "deleted the bot's 1 message"


async def test_ctrl_c_cleans_up_and_reports(slack, processes):
    doctor = await processes._start(
        [*forked.python(), "-m", "hilbot", "doctor", "--live", "--channel", "#general"], {}
    )
    await person.follow_the_steps(slack, person.STEPS[:1])
    assert (await person.card_of(slack, 2)).channel == "C0GENERAL"

    doctor._process.send_signal(signal.SIGINT)

    assert await doctor.ended() == 130
    report = (await doctor._process.stdout.read()).decode()
    assert all(line in report for line in ("ok   Click", "Not tried: Broadcast", "ok   Clean-up"))
    assert slack.messages() == []
    assert slack.bot_token not in report + doctor.errors


async def test_it_posts_nothing_while_a_server_would_take_its_events(slack, server):
    found = await run_check()

    assert having("skip", found) == set(CHECKS) - {"Set-up"} and "Stop it" in found["Set-up"].text
    assert slack.messages() == []


@pytest.mark.parametrize(
    ("unset", "given", "advice"),
    [
        ("SLACK_APP_TOKEN", {"slack_signing_secret": "a-signing-secret"}, "by signed HTTP"),
        ("SLACK_BOT_TOKEN", {"hilbot_url": "http://127.0.0.1:1"}, "cannot go through HILBOT_URL"),
        ("HILBOT_CHANNEL", {}, "--channel"),
    ],
)
async def test_it_says_what_it_lacks(slack, monkeypatch, unset, given, advice):
    monkeypatch.delenv(unset)

    assert advice in (await run_check(**given))["Set-up"].text
    assert slack.messages() == [] and not Path(os.environ["HILBOT_DATABASE_URL"][10:]).exists()


def test_a_report_has_no_secret(slack):
    settings = load_settings(slack_signing_secret="plainword")

    shown = without_secrets(f"{slack.app_token} plainword https://me:hunter2pass@example.com/", settings)

    assert not any(secret in shown for secret in (slack.app_token, "plainword", "hunter2pass"))
