"""A review's first card, which must come to show how the review ended, as the channel shows no other."""

from ..core.request import FirstCard, Request
from ..store.outbox import Item


def remember_first(request: Request, earlier: Request) -> None:
    """Call when a new output replaces `earlier`'s."""
    if earlier.revision == 1:
        request.card.first = FirstCard(output=earlier.state().output or "", ts=earlier.card.ts)


def ending_on_first(request: Request) -> list[Item]:
    """The first card's last redraw, once the review has ended and that card is posted."""
    first = request.card.first
    if first is None or first.ts is None or request.is_open:
        return []
    content = request.content.model_copy(update={"output": first.output})
    card = request.card.model_copy(update={"ts": first.ts, "attached_revision": 1, "first": None})
    earlier = request.model_copy(update={"content": content, "revision": 1, "card": card})
    return [Item("redraw", request.id, {"superseded": earlier.model_dump(mode="json")})]
