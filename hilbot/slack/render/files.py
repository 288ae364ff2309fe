"""How an agent's attachments are named on its card."""

from ...core.request import Request
from .blocks import Block, context, one_line, plain


def draw_attachments(request: Request) -> list[Block]:
    if not request.attachments:
        return []
    listed = ", ".join(f"{one_line(file.name, 60)} ({_size(file.size)})" for file in request.attachments)
    if request.is_open and request.awaits_attachments:
        return [context(plain(f"On the way to the thread: {listed}. Approve comes then."))]
    return [context(plain(f"Attached in the thread: {listed}"))]


def _size(size: int) -> str:
    if size < 1000:
        return f"{size} bytes"
    return f"{size / 1000:.0f} kB" if size < 999_500 else f"{size / 1_000_000:.1f} MB"
