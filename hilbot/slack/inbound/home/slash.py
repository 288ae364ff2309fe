"""The slash command."""

from collections.abc import Mapping
from typing import Any

from ....core.errors import Unavailable
from ...render.blocks import Drawn
from ...render.inbox.help import draw_help
from ...render.inbox.home import MESSAGE_SIZE, Page, draw_waiting
from .lists import Lists

_LIST_WORDS = ("", "list", "pending", "inbox")


async def answer_command(lists: Lists, body: Mapping[str, Any]) -> Drawn:
    word = (body.get("text") or "").strip().lower()
    if word not in _LIST_WORDS:
        return draw_help(body["command"], understood=word in ("help", "?"))
    try:
        return draw_waiting((await lists.page(body["user_id"], 0, MESSAGE_SIZE)).page)
    except Unavailable:
        return draw_waiting(Page([], 0, is_partial=True))
