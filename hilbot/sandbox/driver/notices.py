"""Ephemeral messages, as one person reads them."""

from collections.abc import Iterable, Iterator

from ..state.model import Notice


def without_copies(notices: Iterable[Notice]) -> Iterator[Notice]:
    """Those that were shown, less the second of a pair that went to both the channel and the thread."""
    unpaired: list[Notice] = []
    for notice in notices:
        if original := next((other for other in unpaired if _is_copy(notice, other)), None):
            unpaired.remove(original)
        elif notice.shown:
            unpaired.append(notice)
            yield notice


def _is_copy(notice: Notice, other: Notice) -> bool:
    is_elsewhere = ("thread_ts" in notice.wire) != ("thread_ts" in other.wire)
    is_alike = notice.channel is other.channel and notice.wire.get("text") == other.wire.get("text")
    return is_elsewhere and is_alike and abs(float(notice.wire["ts"]) - float(other.wire["ts"])) < 5
