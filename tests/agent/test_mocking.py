from unittest.mock import create_autospec

import pytest

from hilbot import SlackHandler


@pytest.mark.parametrize(
    ("method", "arguments"),
    [("approve", ["refund"]), ("authorize", ["refund"]), ("ask", ["Why?"]), ("form", ["Who?", object])],
)
@pytest.mark.parametrize("instance", [False, True])
async def test_a_mock_of_the_handler_can_be_awaited(method, arguments, instance):
    mock = getattr(create_autospec(SlackHandler, instance=instance), method)
    mock.return_value = "decided"

    assert await mock(*arguments) == "decided"
