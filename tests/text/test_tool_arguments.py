import inspect

import pytest

from hilbot.core.tool_arguments import read_arguments


def search(q: str, limit: int = 3): ...
def calc(a: float, b: "int"): ...
def toggle(*, on: bool): ...
def look(*, term): ...
def anything(*args, **kwargs): ...


@pytest.mark.parametrize(
    ("tool", "typed", "args", "kwargs"),
    [
        (search, "AI, news (recent)", ["AI, news (recent)"], {}),
        (search, "2024", ["2024"], {}),
        (search, "it's here", ["it's here"], {}),
        (search, "q=AI news", [], {"q": "AI news"}),
        (search, '"a", limit=5', ["a"], {"limit": 5}),
        (search, "‘it’s’", ["it’s"], {}),
        (search, '"say “hi” :)"', ["say “hi” :)"], {}),
        (search, r'"C:\dir"', [r"C:\dir"], {}),
        (search, "__import__('os').getcwd()", ["__import__('os').getcwd()"], {}),
        (search, "...", ["..."], {}),
        (calc, "1.5, -2", [1.5, -2], {}),
        (toggle, "on=true", [], {"on": True}),
        (look, "AI news", [], {"term": "AI news"}),
        (anything, '{"a": [null]}, x=(1, 2)', [{"a": [None]}], {"x": (1, 2)}),
        (anything, "", [], {}),
    ],
)
def test_arguments_are_literals_or_bare_text(tool, typed, args, kwargs):
    assert read_arguments(typed, inspect.signature(tool)) == (args, kwargs)


@pytest.mark.parametrize(
    ("tool", "typed", "why"),
    [
        (search, "", "missing a required argument"),
        (search, "AI news, limit=3", "plain values"),
        (search, "quick, q=x", "plain values"),
        (search, "a) is wrong, use search(b", "plain values"),
        (search, '"a", limit="3"', "limit must be a whole number"),
        (search, '"a", size=3', "It takes q, limit"),
        (calc, "1, 2, 3", "too many"),
        (calc, "1, 2.5", "b must be a whole number"),
        (calc, "true, 2", "a must be a number"),
        (calc, "1 + 1, 2", "plain values"),
        (calc, "1, 2) # (", "plain values"),
        (toggle, "on=1", "True or False"),
        (anything, "*[1]", "plain values"),
        (anything, '**{"a": 1}', "plain values"),
        (anything, "a=1, a=2", "plain values"),
        (anything, "1)(2", "plain values"),
        pytest.param(anything, "[" * 5000, "plain values", id="deep"),
        pytest.param(anything, "9" * 5000, "plain values", id="long number"),
    ],
)
def test_arguments_that_do_not_fit_are_refused_in_words(tool, typed, why):
    with pytest.raises(ValueError, match=why):
        read_arguments(typed, inspect.signature(tool))
