"""The number of bytes that a video file says it has, which FFmpeg does not tell."""

import os
from pathlib import Path
from typing import IO

MATROSKA, SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
ASF = bytes.fromhex("3026b275")
ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
MP4_PARTS = (b"mdat", b"moov", b"moof")
UNKNOWN_RIFF_SIZES = (0, 2**32 - 1)
HEADER_BYTES = 2**16


def stated_bytes(path: str | Path) -> int | None:
    """None where the format has no such field, or a live recording has left it open."""
    with open(path, "rb") as file:
        start = file.read(HEADER_BYTES)
        if start.startswith(MATROSKA):
            return _matroska(start)
        if start.startswith(ASF):
            return _asf(start)
        return _avi(file) if start.startswith(b"RIFF") else mp4_bytes(file)


def _matroska(start: bytes) -> int | None:
    """The segment's size has one more byte for each zero that leads it, and is open if all ones."""
    before, _, size = start.partition(SEGMENT)
    if not size:
        return None
    length = 9 - size[0].bit_length()
    ones = 2 ** (7 * length) - 1
    value = int.from_bytes(size[:length]) & ones
    return None if value == ones else len(before) + len(SEGMENT) + length + value


def _asf(start: bytes) -> int | None:
    properties = start.partition(ASF_PROPERTIES)[2][:80]
    is_broadcast = len(properties) < 80 or properties[72] & 1
    return None if is_broadcast else int.from_bytes(properties[24:32], "little")


def _avi(file: IO[bytes]) -> int | None:
    """A large file is several RIFF chunks."""
    end = 0
    while (header := _header(file, end + end % 2)).startswith(b"RIFF"):
        if (size := int.from_bytes(header[4:8], "little")) in UNKNOWN_RIFF_SIZES:
            return None
        end += end % 2 + 8 + size
    return end


def mp4_bytes(file: IO[bytes]) -> int | None:
    """Also of HEIC and AVIF. Only the media's own boxes count, since phones append other data."""
    at, end = 0, None
    while (header := _header(file, at))[4:8].isalnum():
        size = int.from_bytes(header[:4])
        size = int.from_bytes(header[8:]) if size == 1 else size
        if size < 8:
            break
        at += size
        end = at if header[4:8] in MP4_PARTS else end
    return end


def _header(file: IO[bytes], at: int) -> bytes:
    file.seek(min(at, file.seek(0, os.SEEK_END)))
    return file.read(16)
