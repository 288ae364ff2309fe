import pickle

import pytest

from hilbot import Attachment, InvalidRequest
from hilbot.core.files import readable_text
from hilbot.core.reply_targets import not_passed_on
from hilbot.slack.client.files import may_follow, may_get_token
from hilbot.slack.wire_text import has_unreadable_part, typed_in


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("Screenshot at 9.41\u202fAM.png", "Screenshot at 9.41 AM.png"),
        ("../../.ssh/config", "config"),
        ("C:\\Users\\a\\b.txt", "b.txt"),
        ("..", "file"),
        ("photo\u202egnp.exe", "photo_gnp.exe"),
        ("é" * 300 + ".csv", "é" * 98 + ".csv"),
    ],
)
def test_a_name_is_safe_to_show_and_to_save_under(given, name):
    assert Attachment(given, b"x").name == name


@pytest.mark.parametrize(("name", "content", "cause"), [(" ", b"x", "needs a name"), ("a", 3, "a is a int")])
def test_a_bad_attachment_says_what_to_give(name, content, cause):
    with pytest.raises(InvalidRequest, match=cause):
        Attachment(name, content)


def test_an_attachment_pickles_and_keeps_its_content_out_of_logs():
    file = pickle.loads(pickle.dumps(Attachment("a.txt", "abc")))

    assert (repr(file), file.content, file.sha256[:8]) == ("Attachment('a.txt', 3 bytes)", b"abc", "ba7816bf")


@pytest.mark.parametrize(
    ("content", "text"), [(b"\xef\xbb\xbfa", "a"), (b"\xff", None), (b"a\0", None), (b"a" * 6, None)]
)
def test_only_short_utf_8_is_text(content, text):
    assert readable_text(content, 5) == text


def test_many_files_are_counted():
    assert (
        not_passed_on(list("abcde"), "Why.") == "Your files a, b, c and 2 more did not reach the agent. Why."
    )


@pytest.mark.parametrize(
    ("url", "is_trusted"),
    [
        ("https://files.slack.com/files-pri/T1-F1/a.png", True),
        ("https://FILES.slack.com:443/a", True),
        ("https://files-origin.slack.com/a", True),
        ("https://files-pri.slack.com/a", True),
        ("https://files.slack-gov.com/a", True),
        ("https://slack-files.com/a", False),
        ("https://acme.slack.com/a", False),
        ("https://proxy.example:8443/files/a", True),
        ("https://proxy.example/files/a", False),
        ("http://files.slack.com/a", False),
        ("https://files.slack.com:444/a", False),
        ("https://files.slack.com.example/a", False),
        ("https://files.slack.com@docs.example/a", False),
        ("https://docs.example/files.slack.com", False),
        ("https://[bad", False),
        ("None", False),
    ],
)
def test_the_token_goes_only_to_slacks_file_host_or_the_apis(url, is_trusted):
    assert may_get_token(url, "https://proxy.example:8443/api/") is is_trusted
    assert may_follow(url, "https://proxy.example:8443/api/") is (is_trusted or "//slack-files.com/" in url)


def test_a_tables_cells_are_read_and_an_unknown_one_is_noticed():
    def pasted(*leaves):
        cell = {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(leaves)}]}
        return {"attachments": [{"blocks": [{"type": "table", "rows": [[cell, None]]}]}]}

    known = pasted(
        {"type": "text", "text": "A-1", "style": {"strike": True}},
        {"type": "user", "user_id": "U1"},
        {"type": "link", "url": "https://a.example", "text": " a"},
    )
    preview = {"text": "<https://a.example?a&amp;b>", "attachments": [{"from_url": "https://a.example?a&b"}]}

    assert typed_in(known, "UBOT", {}) == "| ~A-1~@U1 a (https://a.example) |  |"
    assert [has_unreadable_part(each) for each in (known, preview, pasted({"type": "new"}))] == [
        False,
        False,
        True,
    ]
