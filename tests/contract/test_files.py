"""Files from the agent to people, and from people to the agent."""

import asyncio
import hashlib
import os
import time
from pathlib import Path

import pytest

from hilbot import (
    Attachment,
    Conflict,
    HumanInputTool,
    InvalidRequest,
    Policy,
    SlackHandler,
    Supervisor,
    require_approval,
    with_files,
)
from tests.harness import audit
from tests.pictures import chart


def record_of(name, content):
    return {"name": name, "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}


def shared(slack):
    return {name: content for message in slack.messages() for name, content in message.files.items()}


async def test_an_approval_waits_until_its_attachments_are_shown(slack, anyone, tmp_path):
    (report := tmp_path / "report.pdf").write_bytes(largest := b"\0\xff" * 5_000_000)
    late = slack.faults.hold_shares()
    files = [Attachment("chart.png", chart()), report]
    asking = asyncio.create_task(anyone.authorize("publish", {"page": "sales"}, attachments=files, key="k"))
    card = await slack.message("chart.png")
    await slack.until(lambda: sum(call.method == "files.completeUploadExternal" for call in slack.calls) == 2)

    await slack.alice.reply(card, "approve")
    assert "still on their way" in await slack.alice.private_notice()
    assert "Approve" not in card.buttons

    late.release()
    await slack.alice.click(card, "Approve")
    assert await asking
    assert shared(slack) == {"chart.png": chart(), "report.pdf": largest}
    hashes = [record_of("chart.png", chart()), record_of("report.pdf", largest)]
    assert audit("HIL_REQUEST")[0].shown["attachments"] == audit()[-1].shown["attachments"] == hashes
    with pytest.raises(Conflict):
        await anyone.approve(
            "publish", {"page": "sales"}, attachments=[Attachment("chart.png", b"x")], key="k"
        )


async def test_a_remark_has_its_files_after_it_and_their_hashes_in_the_audit(slack, anyone):
    await anyone.say("Done.", attachments=[Attachment("résumé & co?.txt", "é")])

    await slack.until(lambda: shared(slack))
    remark, file = slack.messages()
    assert (file.thread_ts, file.files) == (remark.ts, {"résumé & co?.txt": "é".encode()})
    assert "The agent attached" in file.text
    assert audit("HIL_NOTE")[0].data == {
        "text": "Done.",
        "attachments": [record_of("résumé & co?.txt", "é".encode())],
    }


async def test_files_beyond_the_limits_are_refused_before_anything_is_posted(slack, anyone, tmp_path):
    (big := tmp_path / "big.bin").write_bytes(bytes(10_000_001))
    for attachments, cause in [
        ([Attachment("a.txt", "a")] * 11, "limit is 10 files"),
        ([big], "big.bin is over 10 MB"),
        ([tmp_path / "gone.png"], "gone.png cannot be read"),
        ([Attachment("a.txt", b"")], "a.txt is empty"),
        (["chart.png"], "is a str"),
        ("chart.png", "must be a list"),
    ]:
        with pytest.raises(InvalidRequest, match=cause):
            await anyone.ask("Fine?", attachments=attachments)
    assert slack.messages() == []


async def test_a_persons_files_reach_the_agent_also_when_it_rejoins(slack, anyone):
    asking = asyncio.create_task(anyone.ask("Which accounts?", key="accounts"))
    files = {"../keep.csv": b"id\n7\n", "shot.png": chart()}

    await slack.alice.reply(await slack.card("Which accounts?"), "all except those in this file", files=files)

    decision = await asking
    assert decision.value == "all except those in this file"
    assert decision.attachments == (Attachment("keep.csv", b"id\n7\n"), Attachment("shot.png", chart()))
    assert (await anyone.ask("Which accounts?", key="accounts")).attachments == decision.attachments
    assert audit()[0].data["attachments"] == [record_of(f.name, f.content) for f in decision.attachments]


async def test_a_retry_gets_the_files_and_other_commands_do_not(slack, anyone):
    def writer(prompt):
        return f"Redone from: {prompt}"

    def painter(prompt, attachments=()):
        return f"Painted {[file.name for file in attachments]} from: {prompt}"

    reviewing = asyncio.create_task(Supervisor(agents=[writer, painter], handler=anyone).supervise("Draft"))
    card = await slack.card("Draft")

    await slack.alice.reply(card, "retry writer: follow this", file=("style.md", b"Be brief."))
    await slack.card("Be brief.")
    await slack.alice.reply(card, "retry painter: like so", file=("shot.png", chart()))
    await slack.card("Painted")
    await slack.alice.reply(card, "continue", file=("more.txt", b"more"))
    assert "only with retry" in await slack.alice.private_notice()
    await slack.alice.reply(card, "continue")

    assert await reviewing == "Painted ['shot.png'] from: Draft\n\nFeedback: like so"


async def test_the_tool_quotes_text_files_and_saves_the_rest(slack, human, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    asking = asyncio.create_task(HumanInputTool(handler=human).execute(prompt="Which?"))

    await slack.alice.reply(await slack.card("Which?"), "", files={"ids.csv": b"7,9", "shot.png": chart()})

    answer = await asking
    assert answer.startswith("The person attached ids.csv:\n7,9\n\nThe person attached shot.png (image/png")
    assert Path(answer.rpartition("saved at ")[2]).read_bytes() == chart()


@pytest.mark.parametrize(
    ("channel", "cause"),  # Events in a channel with outsiders name a file only by its id.
    [("UALICE", "files:read"), ("#approvals", "files:read"), ("#approvals", "only text")],
)
async def test_the_person_is_told_when_a_file_cannot_be_passed_on(slack, channel, cause):
    if cause == "files:read":
        slack.scopes.remove(cause)
    human = SlackHandler(channel)
    asking = asyncio.create_task(human.get_input("Which?") if cause == "only text" else human.ask("Which?"))

    card = await slack.card("Which?")
    await slack.alice.reply(card, "these", file=("ids.csv", b"7"))

    notice = await slack.alice.private_notice()
    assert "did not reach the agent" in notice and cause in notice and "decided nothing" in notice
    assert "ids.csv" in notice or (channel, cause) == ("#approvals", "files:read")
    await slack.alice.reply(card, "7")
    answer = await asking
    assert (answer if cause == "only text" else answer.value) == "7"


async def test_a_guarded_function_takes_only_text(slack, human):
    @require_approval(human)
    async def purge():
        return "purged"

    calling = asyncio.create_task(purge())
    card = await slack.card("purge")
    await slack.alice.reply(card, "approve", file=("why.txt", b"x"))

    assert "only text" in await slack.alice.private_notice() and audit() == []
    await slack.alice.reply(card, "approve")
    assert await calling == "purged"


async def test_a_pdf_alone_answers(slack, human):
    asking = asyncio.create_task(human.ask("Which?"))

    await slack.alice.reply(await slack.card("Which?"), "", file=("invoice.pdf", b"%PDF-1.7"))

    assert [(file.name, file.content) for file in (await asking).attachments] == [
        ("invoice.pdf", b"%PDF-1.7")
    ]


async def test_a_pasted_table_reaches_the_agent(slack, human):
    asking = asyncio.create_task(human.get_input("Which?"))
    rows = [["order", "amount"], ["A|17", 250], ["", 0]]

    await slack.alice.reply(await slack.card("Which?"), "Refund all except these:", table=rows)

    assert await asking == "Refund all except these:\n\n| order | amount |\n| A\\|17 | 250 |\n|  | 0 |"


async def test_a_part_that_cannot_be_passed_on_holds_an_answer_or_a_note(slack, human):
    other = await slack.bob.post("#approvals", "Only A-17")
    asking = asyncio.create_task(human.ask("Which?"))
    card = await slack.card("Which?")

    await slack.alice.reply(card, "As Bob says", forward=other)
    assert "decided nothing" in await slack.alice.private_notice()
    await slack.alice.reply(card, "tell: use this", file=("ids.csv", b"7"))
    assert "told the agent nothing" in await slack.alice.private_notice()
    await slack.alice.reply(card, "tell: skip these", table=[["A-18"]])
    await slack.alice.reply(card, "A-17")

    decision = await asking
    assert (decision.value, list(decision.notes)) == ("A-17", ["skip these\n\n| A-18 |"])


async def test_a_reply_whose_files_can_be_sent_again_decides_only_if_it_rejects(slack, human):
    asking = asyncio.create_task(human.approve("purge"))
    card = await slack.card("purge")
    slack.faults.error("download", "file_deleted")

    for files, cause in [
        ({"a.txt": b"a"}, "did not hand over a.txt"),
        ({"big.bin": bytes(10_000_001)}, "over 10 MB"),
        ({f"{n}.txt": b"a" for n in range(11)}, "at most 10 files"),
    ]:
        await slack.alice.reply(card, "approve", files=files)
        notice = await slack.alice.private_notice()
        assert cause in notice
        assert "decided nothing" in notice
    assert audit() == []

    await slack.alice.reply(card, "reject: see this", file=("big.bin", bytes(10_000_001)))
    assert (await asking).outcome == "rejected"
    assert "over 10 MB" in await slack.alice.private_notice()
    assert audit()[0].data["files_not_passed_on"] == ["big.bin"]


async def test_only_the_files_of_those_who_decide_are_fetched(slack, human):
    asking = asyncio.create_task(human.approve("pay", policy=Policy(approvers=["UALICE", "UBOB"], quorum=2)))
    card = await slack.card("pay")
    slack.faults.http_error("download")  # Which passes.

    await slack.carol.reply(card, "approve", file=("carol.txt", b"c"))
    await slack.alice.reply(card, "approve", file=("alice.txt", b"a"))
    await slack.bob.reply(card, "approve", file=("bob.txt", b"b"))

    assert [file.name for file in (await asking).attachments] == ["alice.txt", "bob.txt"]
    assert [call.status for call in slack.calls if call.method == "download"] == [502, 200, 200]


async def test_saved_files_go_after_a_week_and_nothing_else_does(slack, human, tmp_path, monkeypatch):
    async def save():
        return Path((await with_files("", [Attachment("a.png", chart())])).rpartition("saved at ")[2]).parent

    def age(path, days):
        os.utime(path, (time.time() - days * 86_400,) * 2, follow_symlinks=False)

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("hilbot.agent.files._SWEEP_SECONDS", 0.01)
    first, second, third, recent = [await save() for _ in range(4)]
    (other := tmp_path / "hilbot-sandbox").mkdir()
    (other / "kept").touch()
    (link := tmp_path / "hilbot-file-link").symlink_to(other)
    for path, days in {first: 7.1, recent: 6.9, other: 30, link: 30}.items():
        age(path, days)

    await save()
    assert not first.exists()
    age(second, 8)
    await human.say("Connected")
    assert not second.exists()
    age(third, 8)
    await slack.until(lambda: not third.exists())
    assert (recent / "a.png").exists() and (other / "kept").exists()


async def test_a_stop_counts_and_its_writer_hears_that_its_file_went_nowhere(slack, human):
    asking = asyncio.create_task(human.approve("refund", {"amount": 5}))

    await slack.alice.reply(await slack.card("refund"), "stop run", files={"why.png": b"x"})

    assert not await asking
    assert "why.png did not reach the agent" in await slack.alice.private_notice()
