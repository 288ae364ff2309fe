"""Who approved which call, when, and did it run?"""

import asyncio
import csv
import io
import json
import os
import tracemalloc
from datetime import datetime
from typing import get_args

import pytest
from rich.progress import Progress

from hilbot import SlackHandler, connect
from hilbot.audit import listing
from hilbot.audit.export import exporter
from hilbot.audit.export.jsonl import Filter, Header
from hilbot.audit.history import History
from hilbot.audit.query import Query
from hilbot.audit.records import now
from hilbot.audit.stored import StoredChain, matching
from hilbot.core.audit import EventType
from hilbot.core.erasure import blank
from hilbot.store import audit_read
from hilbot.store.audit_rows import rest_of
from tests.audit.making import ALICE, BOB, all_posted, append, event, sql
from tests.audit.quarter import RULES, a_quarter
from tests.audit.test_formats import FORMULAS, MARKUP, everywhere
from tests.audit.test_jsonl import disguised
from tests.harness import Clock, ServerInThread, opened_store
from tests.store.test_released import DUMPS, on_each, restored  # noqa: F401

EXPECTED = {
    "deploy_prod": [("approved", "person", "UALICE", "succeeded", "")],
    "pay_vendor": [("approved", "person", "UBOB", "failed", "")],
    "flush_cache": [("approved", "person", "UCAROL", "not_tracked", "self_approved")],
    "rotate_keys": [("approved", "person", "UBOB", "running", "")],
    "refund": [
        ("approved", "rule", "", "succeeded", ""),
        ("approved", "person", "UALICE UBOB", "succeeded", "edited refused"),
    ],
    "close_account": [("rejected", "person", "UBOB", "", ""), ("timed_out", "", "", "", "repeated")],
    "drop_table": [("rejected", "rule", "", "", "")],
    "vacuum": [
        ("approved", "person", "UALICE", "not_tracked", ""),
        ("approved", "grant", "UALICE", "succeeded", ""),
    ],
    "reindex": [("rejected", "stop", "UBOB", "", "")],
    "send_email": [("approved", "person", "UBOB", "not_tracked", "")] * 2,
    "": [("answered", "person", "UCAROL", "", ""), ("answered", "person", "UALICE", "", "")],
}
CHOICES = [
    (["--action", "*_PROD", "--action", "drop_table"], ["deploy_prod", "drop_table"]),
    (["--outcome", "failed,Timed out"], ["close_account", "pay_vendor"]),
    (["--where", "args.amount > 1000"], ["pay_vendor", "refund"]),
    (["--person", "adams", "--kind", "approve"], ["deploy_prod", "refund", "vacuum"]),
    (["--person", "adams", "--action", "vacuum"], ["vacuum", "vacuum"]),
]


def table(audit, *options):
    result = audit("export", "--format", "csv", "--by", "request", *options)
    assert result.code == 0, result.err
    return list(csv.DictReader(io.StringIO(result.out)))


def call(id, *steps, action="pay", opened=(), **arguments):
    """A request's events. Each step is a kind, a person and its data."""
    same = {"request_id": id, "card": 1}
    shown = {"kind": "approval", "action": action, "arguments": arguments}
    types = dict.fromkeys(("claimed", "succeeded", "failed", "voided", "lapsed"), "HIL_EXECUTION")
    types["unclaimed"] = "HIL_NOTE"
    return [
        event(**same, type="HIL_REQUEST", kind="opened", shown=shown, data=dict(opened)),
        *(
            event(**same, type=types.get(kind, "HIL_DECISION"), kind=kind, person=person, data=data)
            for kind, person, data in steps
        ),
    ]


APPROVE = ("approve", ALICE, {"final": True})


def test_each_way_to_decide_is_told_apart_and_can_be_asked_for(
    slack, database_url, audit, saved, monkeypatch
):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    monkeypatch.setenv("HILBOT_CONFIG", str(saved(RULES, "hilbot.toml")))
    asyncio.run(a_quarter(slack))
    monkeypatch.setattr("hilbot.store.audit_read.PAGE", 25)

    rows, found = table(audit), {}
    for row in rows:
        facts = tuple(row[name] for name in ("outcome", "source", "person_ids", "result", "exceptions"))
        found.setdefault(row["action"], []).append(facts)
    assert found == EXPECTED
    [paid] = (row for row in rows if row["action"] == "pay_vendor")
    assert [paid[name] for name in ("run_title", "channel_name", "requester_name", "args.amount")] == [
        *("Release 4.2", "#payments", "Carol Chen", "1200.50")
    ]
    assert [row["args.amount"] for row in rows if row["action"] == "refund"] == ["-20", "9000"]
    for options, actions in CHOICES:
        chosen = [row["action"] for row in table(audit, *options) if row["outcome"] != "left_out"]
        assert sorted(chosen) == actions, options

    [failure] = audit("list", "--kind", "failed").out.splitlines()[1:]
    assert "pay_vendor(" in failure
    assert "This vote was voided" in audit("list", "--person", "carol", "--kind", "approve").out
    assert "Approved. The call failed" in audit("list", "--person", "bob").out
    assert "leaves out calls that were edited and approved" in audit("list", "--kind", "approve").err
    page = audit("export", "--format", "html").out
    assert "@oncall (S" in page and "hunter2" not in page
    assert page.count("</s> Voided") == 1
    assert page.count("one of 2 calls decided together") == 2
    if folder := os.environ.get("HILBOT_SCREENSHOTS"):
        saved(page, f"{folder}/report.html")


def test_a_reply_that_waited_for_the_bot_has_both_its_times(slack, audit):
    async def lived():
        with ServerInThread() as server, connect(url=server.url, token=server.token()) as connection:
            server.bot.hub.clock = clock = Clock()
            asking = asyncio.create_task(SlackHandler(connection=connection).approve("deploy", timeout=600))
            card = await slack.card("deploy")
            await all_posted(slack)
            slack.faults.drop_events()
            reply = await slack.alice.reply(card, "approve")
            clock.skipped = 3600
            assert await asking
            return float(reply.ts)

    typed = asyncio.run(lived())

    [row] = table(audit)
    assert datetime.fromisoformat(row["decided_at"]).timestamp() == pytest.approx(typed, abs=0.001)
    assert datetime.fromisoformat(row["stored_at"]).timestamp() > typed + 3000
    assert "by reply, stored at" in audit("export", "--format", "html").out
    assert "Typed: " in audit("list", "--kind", "approve").out


@on_each(DUMPS)
def test_the_release_s_records_answer_too(restored, audit):  # noqa: F811
    append()

    [purge] = table(audit, "--action", "purge")

    assert (purge["outcome"], purge["result"], purge["args.days"]) == ("approved", "succeeded", "7")
    assert "→ 7 by" in purge["edits"]
    assert "purge(days=7)" in audit("list", "--kind", "succeeded").out
    assert "Votes so far" in audit("export", "--format", "html").out


def test_what_older_records_leave_unsaid_is_worked_out(empty, audit):
    late = call("b", APPROVE, opened={"deadline": 1e9}, amount=1)
    late[1]["via"] = "reply"
    append(*call("a", ("reject", BOB, {}), amount=1), *late, *call("c", APPROVE, amount=2))

    assert [row["exceptions"] for row in table(audit)] == ["", "repeated", ""]
    assert audit("export", "--format", "html").out.count("typed before the deadline") == 1


def test_a_result_follows_the_latest_word_on_the_call(empty, audit):
    endings = {
        (): "not_tracked",
        ("claimed",): "unknown",
        ("unclaimed",): "never_ran",
        ("unclaimed", "claimed", "succeeded"): "succeeded",
        ("voided",): "never_ran",
        ("lapsed",): "never_ran",
    }
    for number, kinds in enumerate(endings):
        append(*call(f"r{number}", APPROVE, *((kind, None, {}) for kind in kinds)))

    assert [row["result"] for row in table(audit)] == list(endings.values())


@pytest.mark.parametrize("options", [[], ["--action", "pay"], ["--run", "deploy"], ["--outcome", "rejected"]])
def test_a_vote_for_a_call_that_never_ran_says_so_whatever_the_filter(empty, audit, options):
    append(*call("a", ("approve", ALICE, {"votes": 1, "quorum": 2}), ("reject", BOB, {})))

    [vote] = audit("list", "--person", "UALICE", *options).out.splitlines()[1:]

    assert "Approved (1 of 2). The call never ran" in vote


def test_a_repeat_is_what_its_card_said(empty, audit):
    first, again, forgiven = {"names": {}}, {"names": {}, "rejected_before": 1}, {"names": {}}
    append(
        *call("a", ("reject", BOB, {}), opened=first),
        *call("b", APPROVE, opened=again),
        *call("c", APPROVE, opened=forgiven),
    )

    assert [row["exceptions"] for row in table(audit)] == ["", "repeated", ""]
    assert [row["request_id"] for row in table(audit, "--outcome", "repeated", "--action", "pay")] == ["b"]
    assert audit("export", "--format", "html").out.count("No. 1</a>, which was rejected") == 1


@pytest.mark.parametrize("column", ["request_id", "asker", "run_id"])
@pytest.mark.parametrize("seqs", [[1], [2], [1, 2]])
def test_a_record_changed_through_a_column_stays_in_an_export(empty, audit, column, seqs):
    append(*call("a", APPROVE), *call("b", APPROVE, action="other"))
    sql(*(f"UPDATE hilbot_audit SET {column} = 'x' WHERE seq = {seq}" for seq in seqs))

    options = ("--run", "deploy", "--asker", "agent", "--action", "pay", "--outcome", "approved")
    jsonl, page = (audit("export", "--format", format, *options) for format in ("jsonl", "html"))

    assert (jsonl.code, page.code) == (1, 1)
    assert all(f'"record","seq":{n},' in jsonl.out and f'id="record-{n}"' in page.out for n in seqs)
    assert page.out.count("This record was changed after it was written.") == len(seqs)


@pytest.mark.parametrize("column", ["person_id", "action"])
@pytest.mark.parametrize("seqs", ["1", "2", "1, 2"])
def test_a_changed_column_hides_nothing_from_an_export(empty, audit, column, seqs):
    append(*call("a", APPROVE), *call("b", APPROVE, action="other"))

    def exports():
        options = ("--run", "deploy", "--action", "pay", "--outcome", "approved")
        jsonl, rows, page = (audit("export", "--format", f, *options) for f in ("jsonl", "csv", "html"))
        return jsonl.code, jsonl.out.splitlines()[1:], rows.out, page.out.partition("</header>")[2]

    _, *before = exports()
    sql(f"UPDATE hilbot_audit SET {column} = 'b' WHERE seq IN ({seqs})")

    assert exports() == (1, *before)
    assert "Alice Adams" in before[1] and "Alice Adams" in before[2]


def test_a_list_by_action_reads_only_those_calls(empty, database_url, audit, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)
    odd = "drop_\0" + "x" * 3000  # No index can hold this.
    for number, action in enumerate(["pay"] * 5 + ["Drop_table", odd] + ["refund"] * 5):
        append(*call(f"r{number}", APPROVE, action=action))
    read, read_event = [], audit_read.read_event
    monkeypatch.setattr("hilbot.audit.stored.read_event", lambda body: read.append(body) or read_event(body))

    lines = audit("list", "--action", "drop_*", "--by", "request").out.splitlines()[1:]

    assert [line.split("\t")[0] for line in lines] == ["11", "13"]
    assert len(read) == 4
    assert audit("verify").code == 0


def test_the_summary_times_only_what_people_decided(empty, audit):
    for minutes in range(1, 11):
        opening, approval = call(f"r{minutes}", APPROVE)
        append(opening, approval | {"at": f"2026-03-01T12:{minutes:02}:00.000000+00:00"})
    append(*call("ruled", ("allow", None, {"source": "rule", "rule": "small"})))

    page = audit("export", "--format", "html").out

    for line in ("Median<td>5 min", "within<td>9 min", "Longest<td>10 min", "People<td>10", "Rules<td>1"):
        assert line in page


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--after", "3"], [4, 5]),
        (["--after", "4", "--by", "request"], [1, 3, 5]),
        (["--outcome", "rejected"], [2, 4]),
        (["--where", "args.amount == 1", "--kind", "approve"], [3]),
    ],
)
def test_an_export_states_its_query_and_is_verified_against_it(empty, audit, saved, options, kept):
    paid = call("a", APPROVE, ("claimed", None, {}), amount=1)
    refused = call("b", ("reject", BOB, {}), amount=2)
    append(paid[0], refused[0], paid[1], refused[1], paid[2])

    text = audit("export", *options).out
    header, *lines = map(json.loads, text.splitlines())
    append(call("a", ("failed", None, {}))[1] | {"at": now()})

    assert [line["seq"] for line in lines if line["line"] == "record"] == kept
    assert header["version"] == 3 and "filter" not in header
    hidden = Filter(
        kinds=[
            *get_args(EventType),
            "query:" + Query(**header["query"]).model_dump_json(exclude_defaults=True),
        ]
    )
    older = Header(filter=hidden, **{name: header[name] for name in ("exported_at", "last_seq", "last_hash")})
    code, out, _ = audit("verify", saved(older.text() + text[text.index("\n") :]), "--database")
    assert code == 0 and options[0][2:] in out
    code, out, _ = audit("verify", saved(text), "--database")
    assert code == 0 and options[0][2:] in out
    code, out, _ = audit("verify", saved(disguised(text, kept[-1])), "--database")
    assert code == 1 and f"Record {kept[-1]} was removed" in out


@pytest.mark.parametrize(
    ("options", "error"),
    [
        (["--outcome", "aproved"], "Did you mean approved?"),
        (["--where", "amount > 5"], "--where is not a condition"),
        (["--action", " "], "--action is empty"),
    ],
)
def test_an_unclear_question_is_an_error(stored, audit, options, error):
    code, out, err = audit("list", *options)

    assert (code, out) == (2, "")
    assert error in err


def test_calls_that_a_condition_cannot_judge_are_owned_up_to(empty, audit):
    append(*call("a", amount=5), *call("b", amount="[masked]"), *call("c", size=1))

    listed = audit("list", "--by", "request", "--where", "args.amount > 1")

    assert len(listed.out.splitlines()) == 2
    assert "could not judge 2 calls" in listed.err and "there is no amount" in listed.err
    assert "could not judge 2" in audit("export", "--format", "html", "--where", "args.amount > 1").out


@pytest.mark.parametrize("by", ["record", "request"])
def test_blank_and_unreadable_records_show_as_such(empty, audit, by):
    events = [*call("a", APPROVE), *call("b", APPROVE), *call("c", APPROVE)]
    append(*events)
    for seq in (1, 2, 4):
        rest = rest_of(blank(seq, *(events[seq - 1][name] for name in ("at", "type", "kind")), 9))
        literal = rest.replace(":", r"\:")
        sql(f"UPDATE hilbot_audit SET salt = NULL, rest = '{literal}' WHERE seq = {seq}")
    sql("UPDATE hilbot_audit SET rest = '' WHERE seq = 5")

    views = [
        audit(*view, "--by", by).out
        for view in (["list"], *(["export", "--format", f] for f in ("csv", "html")))
    ]

    assert all("erased" in view for view in views)
    assert ("Open, or its ending is erased" in views[0]) == (by == "request")


def test_no_cell_of_a_request_is_a_formula(empty, audit):
    append(*(fields for text in FORMULAS for fields in everywhere(text)))

    text = audit("export", "--format", "csv", "--by", "request").out

    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@", "＝"))]


def test_a_terminal_gets_a_paragraph_for_a_request(empty):
    append(*call("a", APPROVE, ("claimed", None, {}), action=MARKUP))

    with opened_store() as store:
        lines = listing.request_paragraph(History(list(matching(store, Query()))), 80).splitlines()

    assert lines[0] == "1  2026-03-01 12:00:00 UTC  Approved, result unknown  run deploy"
    assert lines[1].endswith("…") and "\x1b" not in lines[1]
    assert lines[2] == "    By     Alice Adams (UALICE)"


def test_requests_that_are_all_open_together_are_not_held_in_memory(empty, audit):
    size, count = 20_000, 150
    calls = [call(f"r{n}", APPROVE, text="x" * size) for n in range(count)]
    append(*(each[0] for each in calls), *(each[1] for each in calls))

    with opened_store() as store:
        tracemalloc.start()
        try:
            pieces = exporter.export(StoredChain(store), "csv", Query(by="request"), Progress(disable=True))
            written, peak = sum(map(len, pieces)), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak < size * count < written
