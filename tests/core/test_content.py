import pytest

from hilbot.core.errors import InvalidRequest
from hilbot.core.kinds.approval import Approval
from hilbot.core.kinds.form import Form, FormField
from hilbot.core.kinds.question import Question
from hilbot.core.wire import checked

FIELD = {"name": "a", "label": "A", "type": "text"}


@pytest.mark.parametrize(
    ("model", "values", "why"),
    [
        (Question, {"prompt": " \n"}, "prompt is empty"),
        (Question, {"prompt": "é" * 500_001}, "the limit is 1 MB"),
        (Question, {"prompt": "\ud800"}, "lone surrogate"),
        (Question, {"prompt": "?", "choices": ["a", " "]}, r"choices\[1\] is empty"),
        (Question, {"prompt": "?", "choices": "ab"}, "valid list"),
        (Question, {"prompt": "?", "choices": [*map(str, range(101))]}, "the limit is 100"),
        (Question, {"prompt": "?", "choices": ["a"], "default": "A"}, "not a choice"),
        (Question, {"prompt": "?", "choises": ["a"]}, "choises"),
        (Approval, {"action": "drop\nApproved"}, "one line"),
        (Approval, {"action": "drop\u202e"}, "printable"),
        (Approval, {"action": "drop", "default": True}, "default"),
        (Approval, {"action": "drop", "arguments": {"a": [float("nan")]}}, "finite"),
        (Form, {"prompt": "?", "fields": []}, "at least 1"),
        (Form, {"prompt": "?", "fields": [FIELD, FIELD]}, "share a name"),
        (FormField, FIELD | {"type": "choice"}, "needs options"),
        (FormField, FIELD | {"options": ["a"]}, "needs options"),
    ],
)
def test_bad_content_is_refused_in_words(model, values, why):
    with pytest.raises(InvalidRequest, match=why):
        checked(model, **values)


@pytest.mark.parametrize(
    ("given", "kept"), [(None, []), ([], []), (["b", "a", "b", "B"], ["b", "a", "B"]), (["a"] * 101, ["a"])]
)
def test_repeated_choices_are_merged_and_none_means_free_text(given, kept):
    assert Question(prompt="?", choices=given).choices == kept
