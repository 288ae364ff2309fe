"""What `--containing` takes for its text, and what the preview shows of that."""

import base64
import csv
import json
import quopri
from urllib.parse import quote, quote_plus

import pytest

from hilbot import Attachment, SlackHandler, connect
from hilbot.core.erasure import SearchText, Selection
from tests.audit.erasing import bots_messages_holding, tables_holding
from tests.audit.making import all_posted


def is_found(text, within):
    selection = Selection(text=SearchText(text))
    (found,) = {
        selection.holds(within),
        selection.takes("run", 0, json.dumps({"a": within})),
        selection.is_in_file(within.encode()),
    }
    return found


@pytest.mark.parametrize(
    ("text", "whole", "longer"),
    [
        ("ian@corp.com", "Write to ian@corp.com.", "brian@corp.com"),
        ("ian@corp.com", "<mailto:Ian@Corp.com|Ian>", "ian@corp.com.au"),
        ("ian@corp.com", "to='ian@corp.com'", "o'ian@corp.com"),
        ("ian@corp.com", "Dear\nian@corp.com", "mary.ian@corp.com"),
        ("ian@corp.com", "case:ian@corp.com/7", "mary-ian@corp.com"),
        ("ian@corp.com", "ian@corp.com-refund", "ian@corp.com-op.org"),
        ("ian@corp.com", "_ian@corp.com_", "ian@corp.community"),
        ("ian@corp.com", "?q=mail+ian%40corp.com", "mary+ian@corp.com"),
        ("ian@corp.com", "?q=to%20ian%40corp.com%2C", "mary%2Bian%40corp.com"),
        ("ian@corp.com", "&lt;ian@corp.com&gt;", "ian@corp.com%2Eau"),
        ("ian@corp.com", "请联系ian@corp.com谢谢", "éian@corp.com"),
        ("Ann", "Ann's file, ann_lee.pdf", "Joanna and Anne"),
        ("Zoe", "C:\\Zoe", "Zoe\u0308"),
        ("nancy", "C:\\users\\nancy", "pregnancy"),
        ("4711", "order-4711.", "147110 0.4711 4711.5 order=204711"),
        ("10.0.0.1", "10.0.0.1:80", "10.0.0.12 110.0.0.1"),
        ("job-7-", "job-7-keyed", "myjob-7-keyed"),
        ("王芳", "请给王芳退款", "王 芳"),
    ],
)
def test_a_text_is_matched_whole(text, whole, longer):
    assert is_found(text, whole) and not is_found(text, longer)


ENCODINGS = {
    "percent": quote,
    "form": quote_plus,
    "percent twice": lambda text: quote(quote(text)),
    "percent in Latin-1": lambda text: quote(text, encoding="latin-1"),
    "JSON in a link": lambda text: quote(json.dumps({"to": f"\n{text}"})),
    "HTML by number": lambda text: "".join(f"&#{ord(letter)};" for letter in text),
    "HTML by name": lambda text: text.replace("@", "&commat;").replace("ë", "&euml;"),
    "Python's bytes": lambda text: repr(f"<{text}>".encode()),
    "quoted-printable": lambda text: quopri.encodestring(f"{'.' * 70} {text}".encode()).decode(),
    "mail header": lambda text: f"=?utf-8?Q?{quopri.encodestring(text.encode(), header=True).decode()}?=",
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "base64 in lines": lambda text: base64.encodebytes(f"{'Hello. ' * 7} {text}".encode()).decode(),
    "base64 in a link": lambda text: "https://x.test/u/" + base64.b64encode(text.encode()).decode(),
}


@pytest.mark.parametrize("text", ["zoe@example.com", "Zoë Müller", "zoe+shop@example.com"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_encoded_text_is_found_and_a_longer_one_is_not(text, encoding):
    encode = ENCODINGS[encoding]
    assert is_found(text, encode(text)) and not is_found(text, encode(f"chlo{text}"))


def test_a_text_that_was_copied_from_a_link_is_found_plain():
    assert is_found("zoe%40example.com", "zoe@example.com")


async def test_the_preview_shows_each_match_and_the_neighbours_stay(slack, cli):
    erase = ("erase", "--containing", "ian@corp.com", "--reason", "Asked")
    async with connect() as connection:

        def run(name):
            return SlackHandler("#approvals", run_id=name, connection=connection)

        await run("plain").approve("read", {"note": "Refund Ian@corp.com today\x1b[2J"})
        await run("link").approve("read", {"url": "https://crm.test/?to=ian%40corp.com"})
        await run("said").say("I wrote to ian@corp.com again.")
        await run("filed").say("See this.", attachments=[Attachment("a.csv", b"7,ian@corp.com,paid")])
        for other in ("brian@corp.com", "ian@corp.com.au"):
            await run(f"of {other}").approve("read", {"to": other})
        await all_posted(slack)

    preview = (await cli(*erase)).out
    for run_id, shown in {
        "plain": "Refund «Ian@corp.com» today",
        "link": "https://crm.test/?to=«ian@corp.com»",
        "said": "I wrote to «ian@corp.com» again.",
        "filed": "7,«ian@corp.com»,paid",
    }.items():
        assert shown in preview.partition(f"Matches in run {run_id}:\n")[2].partition("\n\n")[0], preview
    assert "1 longer word with the text inside.\n  - brian@corp.com\n" in preview
    assert "joined to more:\n  - ian@corp.com.au\n" in preview
    assert "run of" not in preview and "\x1b" not in preview

    done = await cli(*erase, "--joined", "keep", "--yes")
    assert done.code == 0 and "Erased: 2 requests" in done.out
    assert "2 longer words" in done.out and "corp.com" not in done.out
    for gone in ("Ian@corp", "ian%40corp", "to ian@corp.com again", ",ian@"):
        assert not tables_holding(gone) and not bots_messages_holding(slack, gone)
    for other in ("brian@corp.com", "ian@corp.com.au"):
        assert tables_holding(other) >= {"audit", "requests"} and bots_messages_holding(slack, other)


@pytest.mark.parametrize("joined", ["case-zoe@example.com", "zoe@example.com.pdf", "7_zoe%40example.com"])
async def test_an_address_that_is_joined_to_more_is_not_done_until_the_operator_says(slack, cli, joined):
    erase = ("erase", "--containing", "zoe@example.com", "--reason", "Asked", "--yes")
    async with connect() as connection:
        for run_id in (joined, "chlozoe@example.com"):
            await SlackHandler("#approvals", run_id=run_id, connection=connection).approve("read")
        await all_posted(slack)

    unsure = await cli(*erase)
    assert unsure.code == 1 and "1 word in doubt" in unsure.out and "zoe" not in unsure.out
    assert (await cli(*erase, "--joined", "keep")).code == 0 and tables_holding(joined)

    assert (await cli(*erase, "--joined", "erase")).code == 0
    assert not tables_holding(joined) and not bots_messages_holding(slack, joined)
    assert "requests" in tables_holding("chlozoe@")
    assert (await cli(*erase)).code == 0


@pytest.mark.parametrize("selected", [("--run", "hers"), ("--containing", "Zoe Adler")])
async def test_a_remark_goes_with_its_files_even_in_a_shared_thread(slack, cli, selected):
    root = await slack.alice.post("#approvals", "Today's checks")
    async with connect() as connection:
        for run_id, name in [("hers", "Zoe Adler"), ("his", "Yusuf")]:
            human = SlackHandler("#approvals", run_id=run_id, thread_ts=root.ts, connection=connection)
            scan = Attachment("scan.png", b"\x89PNG\0scan of " + run_id.encode())
            await human.say(f"The passport of {name}.", attachments=[scan])
        await all_posted(slack)

    assert (await cli("erase", *selected, "--reason", "Asked", "--yes")).code == 0

    for gone in ("scan of hers", "Zoe Adler"):
        assert not tables_holding(gone) and not bots_messages_holding(slack, gone)
    assert tables_holding("scan of his") and bots_messages_holding(slack, "scan of his")


async def test_a_filtered_report_says_that_erased_calls_may_be_left_out(slack, cli, saved):
    async with connect() as connection:
        for name in ("Zoe", "Yusuf"):
            await SlackHandler("#approvals", run_id="day", connection=connection).approve(
                "read", {"of": name}
            )
    warning, html = "Erased calls may be left out", ("export", "--format", "html")
    assert warning not in (await cli("list", "--run", "day")).err
    await cli("erase", "--containing", "Zoe", "--reason", "Asked", "--yes")

    for narrow in (["--run", "day"], ["--action", "read"], ["--outcome", "approved"], ["--where", "true"]):
        for view in (["list"], ["export"], ["export", "--format", "csv"]):
            assert f"{warning}: the filter cannot judge 2 erased" in (await cli(*view, *narrow)).err
        assert warning in (await cli(*html, *narrow)).out
        for by in ("record", "request"):
            table = (await cli("export", "--format", "csv", "--by", by, *narrow)).out
            *_, last = csv.DictReader(table.splitlines())
            assert (last["seq"], last["outcome"]) == ("", "left_out") and warning in last["subject"]
        verified = await cli("verify", saved((await cli("export", *narrow)).out))
        assert verified.code == 0 and warning in verified.out
    unjudged = await cli("export", "--format", "csv", "--where", "args.amount > 1")
    assert '"--where could not judge 1 call' in unjudged.out.replace("'", "")
    for whole in ([], ["--outcome", "erased"], ["--kind", "allow"], ["--run", "day", "--until", "2020"]):
        report = await cli(*html, *whole)
        assert warning not in report.out + report.err + (await cli("export", "--format", "csv", *whole)).out


def test_an_address_is_found_in_a_link_that_was_encoded_four_times():
    assert list(SearchText("zoe@example.com").matches("to=zoe%25252540example.com"))
