import pytest

from hilbot.slack.render.blocks import size
from hilbot.slack.render.markdown import draw_markdown
from tests.text.inspection import nodes, words
from tests.text.samples import TOKEN


def drawn(text, **options):
    return draw_markdown(text, 6000, **options).elements


@pytest.mark.parametrize(
    ("text", "styles"),
    [
        ("**a**", {"bold"}),
        ("# a", {"bold"}),
        ("*`a`*", {"italic", "code"}),
        ("~~a~~", {"strike"}),
        ("`a`", {"code"}),
        ("***`a`***", {"bold", "italic", "code"}),
    ],
)
def test_styles_become_slacks(text, styles):
    assert nodes(drawn(text), "text") == [{"type": "text", "text": "a", "style": dict.fromkeys(styles, True)}]


@pytest.mark.parametrize(
    ("text", "kind", "shown"),
    [
        ("a\nb\n\nc", "section", "a\nb\n\nc"),
        ("a\n\n---", "section", "a\n\n———"),
        ("> a", "quote", "a"),
        ("- a\n- b", "list", "a\nb"),
        ("```python\n*a*\n```", "preformatted", "*a*"),
        ("```and drop the table\na\n```", "preformatted", "and drop the table\na"),
        ("|a|\n|-|\n|1|extra|", "preformatted", "|a|\n|-|\n|1|extra|"),
        ("<!channel> <@U1> @here", "section", "<!channel> <@U1> @here"),
        ("[bank.example](https://other.example)", "section", "bank.example (https://other.example)"),
        ('![a](https://a.example/i.png "b")', "section", "a (https://a.example/i.png) “b”"),
        ("<https://a.example>", "section", "https://a.example"),
        (
            "To: Ann <a@b.example>, <mailto:c@d.example>",
            "section",
            "To: Ann <a@b.example>, <mailto:c@d.example>",
        ),
        ("a <!-- b -->", "section", "a <!-- b -->"),
        ("[a]: https://a.example", "section", "[a]: https://a.example"),
        ("a\u202e&#8238;", "section", r"a\u202e&#8238;"),
        ("👩\u200d💻", "section", "👩\u200d💻"),
        (TOKEN.replace("_", "\\_"), "section", "[masked]"),
        (TOKEN.replace("_", "&#95;"), "section", "[masked]"),
        ("API\\_KEY=abc123", "section", "API_KEY=[masked]"),
    ],
)
def test_markdown_shows_all_that_it_says_as_text(text, kind, shown):
    (element,) = drawn(text)

    assert (element["type"], words(element)) == (f"rich_text_{kind}", f"{shown}\n")


def test_a_numbered_list_carries_on_after_a_nested_one():
    lists = drawn("3. a\n   - b\n4. c")

    assert [(each["style"], each.get("indent"), each.get("offset")) for each in lists] == [
        ("ordered", None, 2),
        ("bullet", 1, None),
        ("ordered", None, 3),
    ]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(">" * 100 + " end", id="quotes"),
        pytest.param("- " * 100 + "end", id="lists"),
        pytest.param("![" + "*a " * 900 + "a* " * 900 + "](end)", id="styles in an image"),
        pytest.param("|a" * 700 + "|\n" + "|-" * 700 + "|\n" + "a\n" * 700 + "end", id="table"),
    ],
)
def test_what_is_too_tangled_to_parse_is_shown_as_written(text):
    assert words(drawn(text)) == f"{text}\n"


def test_quoted_text_never_leaves_its_bar():
    elements = drawn("# a\n- b\n\n```\nc\n```\n\nd", quoted=True)

    assert [each["type"] == "rich_text_quote" or each["border"] == 1 for each in elements] == [True] * 4


def test_a_cut_is_declared():
    fitted = draw_markdown("**word** and " * 1000, 1000)

    assert fitted.cut
    assert size(fitted.elements) <= 1000
    assert words(fitted.elements).endswith("…\n")
