"""A real PNG, made with no imaging library."""

import struct
import zlib
from functools import cache


@cache
def chart(bars=(40, 65, 55, 90, 130, 170)):
    width, height = 60 * len(bars), 200

    def pixel(x, y):
        return b"\x12\x64\xa3" if 10 <= x % 60 < 50 and height - y <= bars[x // 60] else b"\xff\xff\xff"

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + b"".join(pixel(x, y) for x in range(width)) for y in range(height))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
