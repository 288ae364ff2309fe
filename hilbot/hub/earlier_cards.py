"""A review's first card, which must come to show how the review ended, as the channel shows no other."""

from ..core.request import FirstCard, Request
from ..store.outbox import Item


def remember_first(request: Request, earlier: Request) -> None:
    """Call when a new output replaces `earlier`'s."""
    if earlier.revision == 1:
        request.first_card = FirstCard(output=earlier.state().output or "", ts=earlier.card_ts)


def ending_on_first(request: Request) -> list[Item]:
    """The first card's last redraw, once the review has ended and that card is posted."""
    first = request.first_card
    if first is None or first.ts is None or request.is_open:
        return []
    content = request.content.model_copy(update={"output": first.output})
    as_first = {"content": content, "card_ts": first.ts, "revision": 1, "attached_revision": 1}
    earlier = request.model_copy(update={**as_first, "first_card": None})
    return [Item("redraw", request.id, {"superseded": earlier.model_dump(mode="json")})]
