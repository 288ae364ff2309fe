"""What kind of file some bytes are."""

import mimetypes
import re

from .model import File

# Slack previews these. An SVG can hold a script, so it is not among them.
_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


def image_type(file: File) -> str | None:
    content = file.content or b""
    return next((kind for kind, start in _IMAGES.items() if re.match(start, content, re.DOTALL)), None)


def media_type(file: File) -> str:
    return image_type(file) or mimetypes.guess_type(file.name)[0] or "application/octet-stream"
