"""PNG files. Pillow drops half of 16-bit colour, skips some checksums and fails on bad metadata."""

import contextlib
import dataclasses
import io
import itertools
import logging
import struct
import zlib
from collections.abc import Iterator
from typing import IO

import imagecodecs
import numpy as np

from gvae_tf.data.coded_colours import Coding
from gvae_tf.data.own import pillow_picture
from gvae_tf.data.own.pillow_picture import Frames
from gvae_tf.data.own.stored_picture import check_size

SIGNATURE = b"\x89PNG\r\n\x1a\n"
PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT")
# The metadata to try in turn, until Pillow accepts it. Text may state a turn.
METADATA = (
    (b"iCCP", b"eXIf", b"tEXt", b"zTXt", b"iTXt"),
    (b"iCCP", b"eXIf"),
    (b"eXIf",),
)

Chunks = list[tuple[bytes, bytes]]

logging.getLogger("imagecodecs").setLevel(logging.CRITICAL)


def check_header(file: IO[bytes]) -> None:
    _, header = next(_chunks(file.read(33)))
    check_size(*struct.unpack_from(">II", header))


def frames(file: IO[bytes], step: int) -> Frames:
    chunks = list(_chunks(file.read()))
    named = dict(reversed(chunks))
    coding = Coding(*named[b"cICP"][:2]) if len(named.get(b"cICP", b"")) == 4 else None
    for number, picture in _decoded(chunks, step):
        values, bits = picture.values, None
        if named[b"IHDR"][8] == 16 and number is None:
            values = np.atleast_3d(imagecodecs.png_decode(_joined(chunks, ()).getvalue()))
            declared = named.get(b"sBIT", b"")[:1]
            bits = 16 if coding else ord(declared) if b"\x08" <= declared < b"\x10" else None
        yield number, dataclasses.replace(picture, values=values, bits=bits, coding=coding)
    stated_frames = int.from_bytes(named.get(b"acTL", b"")[:4])
    if sum(kind == b"fcTL" for kind, _ in chunks) < stated_frames:
        raise OSError("Frames are missing")


def _decoded(chunks: Chunks, step: int) -> Frames:
    for metadata in METADATA:
        decoded = pillow_picture.frames(_joined(chunks, metadata), step)
        with contextlib.suppress(ValueError, SyntaxError, OSError):
            return itertools.chain([next(decoded)], decoded)
    raise OSError("The pixels do not decode")


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Up to the end, or to the first chunk of pixels that is damaged."""
    at = len(SIGNATURE)
    while at + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        body, at = data[at + 8 : at + 8 + length], at + 12 + length
        if kind == b"IEND" or (kind in PIXEL_CHUNKS and data[at - 4 : at] != _checksum(kind, body)):
            return
        yield kind, body


def _joined(chunks: Chunks, metadata: tuple[bytes, ...]) -> io.BytesIO:
    kept = [*(chunk for chunk in chunks if chunk[0] in PIXEL_CHUNKS + metadata), (b"IEND", b"")]
    parts = (len(body).to_bytes(4) + kind + body + _checksum(kind, body) for kind, body in kept)
    return io.BytesIO(b"".join([SIGNATURE, *parts]))


def _checksum(kind: bytes, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(kind)).to_bytes(4)
