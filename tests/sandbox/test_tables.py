import pytest

from hilbot.sandbox.api.content import message_blocks, view_content
from hilbot.sandbox.state.model import ApiError

CELL = {"type": "raw_text", "text": "a"}
TABLE = {"type": "table", "rows": [[CELL]]}


@pytest.mark.parametrize(
    "blocks",
    [
        [TABLE, TABLE],
        [TABLE | {"rows": []}],
        [TABLE | {"rows": [[CELL]] * 101}],
        [TABLE | {"rows": [[CELL] * 21]}],
        [TABLE | {"rows": [[CELL | {"text": ""}]]}],
        [TABLE | {"rows": [[CELL | {"type": "mrkdwn"}]]}],
        [TABLE | {"column_settings": [{"align": "middle"}]}],
    ],
)
def test_a_bad_table_is_refused(blocks):
    with pytest.raises(ApiError, match="invalid_blocks"):
        message_blocks(blocks)


def test_a_table_goes_in_a_message_or_home_but_not_in_a_modal():
    assert message_blocks([TABLE])[0]["rows"] == [[CELL]]
    assert view_content({"type": "home", "blocks": [TABLE]}, "home")["blocks"][0]["rows"] == [[CELL]]
    with pytest.raises(ApiError, match="invalid_arguments"):
        view_content({"type": "modal", "title": CELL | {"type": "plain_text"}, "blocks": [TABLE]}, "modal")
