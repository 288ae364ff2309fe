"""Styling never drops a character that carries meaning."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hilbot.slack.render.markdown import draw_markdown, plain_words
from tests.text.inspection import nodes, words
from tests.text.strategies import seeded


def drawn(text):
    return draw_markdown(text, 6000, tables=True)


def styled(text, style):
    return [leaf["text"] for leaf in nodes(drawn(text).elements, "text") if style in leaf.get("style", ())]


@pytest.mark.parametrize(
    "text",
    [
        "logs/*.tmp and cache/*.bak",
        "pkg/__init__.py",
        "Call __init__ and then __main__.",
        "2*3*4 EUR",
        "2 *3* 4 and x**2 + y**2 and (a+b)*(c+d)*e",
        "单价*数量*折扣",
        r"\\srv\share\_old",
        r"C:\Users\[me]\*.* and ^\d+\.\d+\$",
        "find . -name *test* -o -name '*spec*'",
        "src/**/*.py and **/node_modules/** and *.min.*",
        "def f(*args, **kwargs) and g(*a, **b)",
        "_private_name and other_",
        "handlers[0](event) and [a-z](b|c)",
        "?a=1&copy;b=2&amp;c",
        "cp a~~b c~~d ~/e ~/f",
        "* * * * * run.sh",
        ">= 5",
        "> 100 EUR",
        ">>> f()",
        "100\n- 20\n+ 5\n===",
        *["- 5 EUR fee", "- $5 fee", "- EUR 5", "- .5 points", "* 3 nights", "> ¥500", "> -5 degrees"],
        *["100 EUR\n- 5 EUR fee\n- 2 EUR tax", "- ½ day", "- x + y = 3"],
        "-old\n+new",
        "- old\n+ new",
        "0. first",
        "# of rows: 5",
        "# rm -rf /data",
        "# DROP TABLE users;",
        "Delete *backup* and *worker-1*",
        "*tmp*",
        "Match *foo bar* in names",
        "Drop _old_, and rename _id to id_",
        "删除 *日志* 文件",
        "rm -rf \\\nbuild",
        "def f(x):\n    if x:\n        return 2 * x\n\n    # *note*\n    return _a_",
        "# settings\nretries = 3",
        "server:\n  port: 80\n  hosts:\n    - a",
        "steps:\n  - run: make\n    env:\n      X: y\n  - run: deploy\nnext: 1",
        "name: ci\nallow:\n- admin\ndeny:\n- guest",
    ],
)
def test_text_that_only_looks_like_markup_stays_whole(text):
    assert (words(drawn(text).elements), drawn(text).differs) == (f"{text}\n", False)
    assert plain_words(text, 300) == " ".join(text.split())


@pytest.mark.parametrize(
    ("text", "style", "inside"),
    [
        ("It is **not** safe.", "bold", "not"),
        ("**Note:** see *this one*, please", "italic", "this one"),
        ("It is *urgent*", "italic", "urgent"),
        ("(**3** of them)", "bold", "3"),
        ("Delete **logs/old.tmp**?", "bold", "logs/old.tmp"),
        ("__two words__", "bold", "two words"),
        ("It was ~~$5~~ $4", "strike", "$5"),
        ("**✅ Done!**", "bold", "✅ Done!"),
        ("[**docs**](https://a.example)", "bold", "docs"),
        ("这是**重点**内容", "bold", "重点"),
        ("これは**「重要」**です", "bold", "「重要」"),
        ("**注意：**请确认", "bold", "注意："),
        ("**API**를 호출", "bold", "API"),
        ("这是*重点*内容", "italic", "重点"),
    ],
)
def test_real_emphasis_is_drawn(text, style, inside):
    assert styled(text, style) == [inside]


def test_a_list_keeps_its_own_numbers():
    assert plain_words("3. c\n7. g\n8. h", 100) == "3. c 7. g 8. h"


def test_code_keeps_its_language():
    assert drawn("```Python\nx = 1\n```").elements[0]["language"] == "python"


def test_a_table_is_slacks_and_a_second_one_is_text():
    source = "| Item | Cost |\n|---|--:|\n| **Tea** | 2*3*4 |\n| | 5 |"

    first, second = drawn(f"{source}\n\n{source}").elements

    assert [column["align"] for column in first["column_settings"]] == ["left", "right"]
    assert [cell.get("text") or words(cell) for cell in first["rows"][1] + first["rows"][2]] == [
        *("Tea\n", "2*3*4"),
        *(" ", "5"),
    ]
    assert words(second) == f"{source}\n"
    assert words(drawn("|a|\n|-|\n|1|extra|").elements) == "|a|\n|-|\n|1|extra|\n"


def joined(parts, joints, least=2):
    rest = st.lists(st.tuples(st.sampled_from(joints), parts).map("".join), min_size=least - 1, max_size=4)
    return st.tuples(parts, rest.map("".join)).map("".join)


NAMES = ["a", "logs", "_old", "__init__", "__init__.py", "x_y", "tmp_", "*", "**", "*.tmp", "a*", "~", "[0]"]
paths = joined(st.sampled_from(NAMES), ["/", "\\"]) | st.sampled_from(["*.py", "*.*", r"\\srv\_a", "__all__"])
sums = joined(st.sampled_from(["2", "30", "x", "(a+b)", "n_1"]), ["*", "**", " * ", " ** ", "+"])
patterns = joined(st.sampled_from([r"\d", r"\.", r"\*", ".", "[a-z]", "(x|y)", r"\_"]), ["*", "+", ""])
emphasis = st.sampled_from(["**very good**", "*really*", "_so_", "~~gone~~"])


@seeded(400)
@given(
    st.lists(paths | sums | patterns | st.just("and"), min_size=1, max_size=6), emphasis, st.integers(0, 6)
)
def test_paths_globs_patterns_and_sums_stay_whole_beside_emphasis(pieces, marked, place):
    def sentence(word):
        return " ".join(["See", *pieces[:place], word, *pieces[place:]])

    shown = drawn(sentence(marked))

    assert words(shown.elements) == sentence(marked.strip("*_~")) + "\n"
    assert shown.differs


@seeded(300)
@given(st.text("ab1 \n*_~`\\[]()#>-+|.&;", max_size=30))
def test_any_drawing_that_loses_a_character_says_so(text):
    shown = drawn(text)

    assert (
        shown.differs
        or "".join(words(shown.elements).replace("•", "").split()) == "".join(text.split())
        or (
            nodes(shown.elements, "rich_text_list")  # Slack draws the numbers.
        )
    )
