"""A large body is read just as a small one is."""

import pytest
from pydantic import ValidationError

from hilbot.core.protocol import NewRequest
from hilbot.server.large_bodies import read_large_request

LONG = '"' + "x" * 70_000 + '"'


@pytest.mark.parametrize(
    ("value", "more", "is_valid"),
    [
        ('[1, 2.5, null, {"é": 10000000000000000000000}]', ', "editable": true', True),
        ("[" * 64 + "1" + "]" * 64, "", True),
        ("[" * 65 + "1" + "]" * 65, "", False),
        ("NaN", "", False),
        ("1e999", "", False),
        ('"\\ud800"', "", False),
        ("[1", "", False),
        ("1", ', "typo": 1', False),
        ("1", ', "argument_schema": {"a": NaN}', False),
        ("[" + "1e15," * 230_000 + "1]", "", False),
    ],
    ids=range(10),
)
def test_it_gives_the_same_request_or_the_same_error(value, more, is_valid):
    content = f'{{"kind": "approval", "action": "a", "arguments": {{"a": {value}, "b": {LONG}}}{more}}}'
    body = f'{{"id": "12345678", "run": {{"id": "r"}}, "content": {content}}}'.encode()
    if is_valid:
        assert read_large_request(body) == NewRequest.model_validate_json(body)
        return
    with pytest.raises(ValidationError) as usual:
        NewRequest.model_validate_json(body)
    with pytest.raises(ValidationError) as large:
        read_large_request(body)
    assert large.value.errors()[0]["msg"] == usual.value.errors()[0]["msg"]
