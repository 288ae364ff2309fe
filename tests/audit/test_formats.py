import asyncio
import csv
import io
import json
import os
import pty
import re
import subprocess
import sys
import tracemalloc
from contextlib import suppress

import pytest
from rich.progress import Progress

from hilbot.audit import listing
from hilbot.audit.export import exporter
from hilbot.audit.query import Query
from hilbot.audit.stored import StoredChain, matching
from tests.audit.making import a_working_day, append, event, sql
from tests.browser import PHONE
from tests.harness import opened_store

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "\n=1", "＝1", "a;=1", 'a;"=1', "a\n=1"]
MARKUP = '</div><script>alert(1)</script><img src=x onerror="alert(1)">\u202e\x1b[2J' + "w" * 300


def everywhere(text):
    """Events with this text in each place that an agent or a person can write."""
    who = {"id": text, "name": text}
    named = {"asker": text, "run_id": text, "requester": text, "channel": text, "request_id": text}
    shown = {"kind": "approval", "action": text, "arguments": {text: text, "lines": f"\n{text}"}}
    return [
        event(**named, person=who, shown=shown, data={"comment": text}, policies=[{"approvers": [text]}]),
        event(**named, type="HIL_REPORTED", kind=text, data={"result": text}),
        event(shown={"kind": "form", "prompt": text, "fields": [{"label": text}]}, data={"value": {text: 1}}),
    ]


def rows(result):
    return list(csv.DictReader(io.StringIO(result.out)))


def test_a_lived_record_has_people_content_and_links_in_every_format(slack, audit, saved):
    asyncio.run(a_working_day(slack))
    links = {message.permalink.partition("?")[0] for message in slack.messages()}
    exports = {format: audit("export", "--format", format) for format in ("jsonl", "csv", "html")}

    found = rows(exports["csv"])
    [edit] = (row for row in found if row["kind"] == "edit")
    assert (edit["person_id"], edit["person_name"], edit["via"]) == (slack.alice.id, "alice", "modal")
    assert edit["outcome"] == "Edited and approved (1 of 2). Before: replicas=12. After: replicas=6"
    assert json.loads(edit["shown"])["arguments"]["replicas"] == 6
    assert all(row["permalink"].partition("?")[0] in links for row in found)
    lines = [json.loads(line) for line in exports["jsonl"].out.splitlines()[1:-1]]
    assert [line["permalink"] for line in lines] == [row["permalink"] for row in found]
    assert not any("hunter2" in result.out for result in exports.values())

    runs = re.split("<h2>Run ", exports["html"].out)[1:]
    assert [re.match("<bdi>(.*?)<", run)[1] for run in runs] == list({row["run_id"]: 0 for row in found})
    assert "Rejected" in runs[1] and "the carrier has a signature" in runs[1]
    assert exports["html"].out.count("Open in Slack") == len(found)

    code, out, _ = audit("verify", saved(exports["jsonl"].out), "--slack")
    assert code == 0
    assert "Unverifiable" not in out  # A claim and a second refusal have no line, and lack none.


def test_no_cell_is_a_formula_with_commas_or_semicolons(empty, audit):
    append(*(fields for text in FORMULAS for fields in everywhere(text)))

    result = audit("export", "--format", "csv")

    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(result.out), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@", "＝"))]
    assert [json.loads(row["data"])["comment"] for row in rows(result)[::3]] == FORMULAS


def test_a_cell_too_long_for_a_spreadsheet_says_that_it_was_cut(empty, audit):
    append(event(data={"comment": "😀" * 20_000 + "=1+1"}))

    [row] = rows(audit("export", "--format", "csv"))

    assert len(row["data"].encode("utf-16-le")) // 2 < 32_767
    assert row["data"].endswith("the JSONL export has the rest]")


async def test_in_a_browser_text_stays_text_and_fits_a_phone(empty, audit, saved, page):
    append(*everywhere(MARKUP))
    sql("UPDATE hilbot_audit SET permalink = 'javascript:alert(1)'")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    address = saved(audit("export", "--format", "html").out, "report.html").as_uri()

    await page.set_viewport_size(PHONE)
    await page.goto(address)

    text = await page.inner_text("body")
    assert MARKUP.replace("\u202e", "\\u202e").replace("\x1b", "\\u001b") in text
    assert "\u202e" not in text
    assert await page.locator("script, img, a:not([href^='#'])").count() == 0
    assert fetched == [address]
    assert await page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize("by", ["request", "record"])
def test_a_report_gathers_runs_that_took_turns_and_escapes_their_text(empty, audit, by):
    append(*(event(run_id=run, request_id=f"r{n}") for n, run in enumerate("baba")), *everywhere(MARKUP))

    page = audit("export", "--format", "html", "--by", by).out

    sections = [re.findall(r'id="record-(\d)"', section) for section in page.split('<section id="run-')[1:]]
    assert sections[:3] == [["1", "3"], ["2", "4"], ["5", "6"]]
    assert not re.search("<script|<img|[\x1b\u202e]", page)


def test_a_report_of_a_broken_chain_says_so(stored, audit):
    sql("UPDATE hilbot_audit SET rest = replace(rest, '400', '401') WHERE seq = 4")

    code, page, _ = audit("export", "--format", "html")

    assert code == 1
    assert "The chain is broken.</strong> Record 4 was changed" in page
    assert page.count("This record was changed") == 1


def test_the_list_sends_no_control_character_to_a_terminal(empty, audit):
    append(*everywhere(MARKUP + "\n9\tforged"))

    with opened_store() as store:
        paragraphs = "".join(listing.paragraph(record, 80) for record in matching(store, Query()))
    table = audit("list").out

    assert [line.count("\t") for line in table.splitlines()] == [8] * 4
    assert not re.search("[\x1b\u202e]|\n9", paragraphs + table)


def test_a_lone_surrogate_breaks_no_format(empty, audit, saved):
    append(event(data={"comment": "half \ud83d"}))

    assert all("\\ud83d" in audit("export", "--format", format).out for format in ("csv", "html"))
    assert audit("verify", saved(audit("export").out)).code == 0


@pytest.mark.parametrize("format", ["jsonl", "csv", "html"])
def test_an_export_does_not_hold_the_record_in_memory(empty, audit, format):
    size, count = 20_000, 400
    append(*(event(run_id=f"run-{n % 7}", data={"comment": "x" * size}) for n in range(count)))

    with opened_store() as store:
        tracemalloc.start()
        try:
            pieces = exporter.export(StoredChain(store), format, Query(), Progress(disable=True))
            written, peak = sum(map(len, pieces)), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak < size * count / 2 < written


def test_a_terminal_gets_a_progress_bar_and_the_export_stays_clean(stored, audit, tmp_path):
    screen, terminal = pty.openpty()
    with (tmp_path / "export").open("wb") as file:
        command = [sys.executable, "-m", "hilbot", "audit", "export"]
        process = subprocess.Popen(command, stdout=file, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.close(terminal)
    drawn = b""
    with suppress(OSError):  # Linux's way to say that the other end has closed.
        while more := os.read(screen, 4096):
            drawn += more
    os.close(screen)

    assert process.wait() == 0
    assert b"Reading records" in drawn
    assert audit("verify", tmp_path / "export").code == 0


def test_a_closed_pipe_does_not_read_as_a_broken_chain(stored):
    reader, writer = os.pipe()
    os.close(reader)

    command = [sys.executable, "-m", "hilbot", "audit", "export"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)

    assert (result.returncode, result.stderr) == (2, b"")
