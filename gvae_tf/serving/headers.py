"""Reads the headers of JPEG and PNG files with TensorFlow's operations alone."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from gvae_tf.data.coded_colours import BT709, SRGB
from gvae_tf.data.own.pillow_picture import ENTRY_BYTES, LONG, ORIENTATION_TAG, SHORT

START_OF_SCAN, EXIF_START, PROFILE_START = b"\xff\xda", b"\xe1Exif\0\0", b"\xe2ICC_PROFILE\0"
# Baseline, extended and progressive.
FRAME_MARKERS = [b"\xc0", b"\xc1", b"\xc2"]
PNG_COLOUR, PNG_ALPHA = 2, 4
MOST_PARTS = 1000
# Pillow ignores a PNG's profile above the first size. The second bounds what zlib may unpack.
MOST_PROFILE_BYTES, MOST_PACKED_BYTES = 2**20, 2**16


class Header(NamedTuple):
    """Attributes:
    pixels: 0 if the header is damaged.
    deep_bits: 0 unless it has 16-bit samples; then the depth that it declares, or else -1.
    exif: starts at its TIFF header, and is empty if there is none.
    profile: ICC's, and empty if there is none.
    has_other_colours: it states its colours in a way that is not read here.
    """

    pixels: tf.Tensor
    is_grey: tf.Tensor
    is_cmyk: tf.Tensor
    is_animated: tf.Tensor
    has_alpha: tf.Tensor
    deep_bits: tf.Tensor
    exif: tf.Tensor
    profile: tf.Tensor
    has_other_colours: tf.Tensor


def png_header(file: tf.Tensor) -> Header:
    def chunk(at: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        length = _number(file, at, 4)
        return _part(file, at + 4, 4 + length), at + 12 + length

    chunks, end = _parts(file, 8, chunk, lambda at: _part(file, at + 4, 4) != "IDAT")
    profile, coding, frames, clear, declared = (
        _first(chunks, kind) for kind in (b"iCCP", b"cICP", b"acTL", b"tRNS", b"sBIT")
    )
    # After the profile's name, a zero ends it and another gives the compression.
    packed = _after(profile, b"\0\0")
    is_small = tf.strings.length(packed) <= MOST_PACKED_BYTES
    profile = tf.cond(
        (packed != "") & is_small, lambda: tf.io.decode_compressed(packed, "ZLIB"), lambda: packed
    )
    is_large = ~is_small | (tf.strings.length(profile) >= MOST_PROFILE_BYTES)
    is_srgb = (coding == "") | (_part(coding, 0, 2) == bytes([BT709, SRGB]))
    # It may follow the pixels.
    exif = _after(file, b"eXIf")
    exif_start = tf.strings.length(file) - tf.strings.length(exif)
    fields = _bytes(file, 16, 10)
    width, height = tf.unstack(_joined(tf.reshape(fields[:8], [2, 4]), False))
    bits = _number(declared, 0, 1)
    bits = tf.where(coding != "", np.int64(16), tf.where((bits >= 8) & (bits < 16), bits, -1))
    return Header(
        pixels=width * height * tf.cast(_part(file, end + 4, 4) == "IDAT", tf.int64),
        is_grey=(fields[9] & PNG_COLOUR) == 0,
        is_cmyk=tf.constant(False),
        is_animated=frames != "",
        has_alpha=(clear != "") | (fields[9] >= PNG_ALPHA),
        deep_bits=tf.where(fields[8] == 16, bits, 0),
        exif=_part(exif, 0, _number(file, tf.maximum(exif_start - 8, 0), 4)),
        profile=profile,
        has_other_colours=is_large | ((profile == "") & ~is_srgb),
    )


def jpeg_header(file: tf.Tensor) -> Header:
    """Goes from segment to segment, since a thumbnail inside one has headers of its own."""

    def segment(at: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        marker, length = _part(file, at + 1, 1), _number(file, at + 2, 2)
        # Any number of these bytes may come before a marker.
        length = tf.where(marker == b"\xff", np.int64(-1), length)
        return marker + _part(file, at + 4, length - 2), at + 2 + length

    def is_segment(at: tf.Tensor) -> tf.Tensor:
        return (_part(file, at, 1) == b"\xff") & (_part(file, at, 2) != START_OF_SCAN)

    segments, end = _parts(file, 2, segment, is_segment)
    is_frame = tf.reduce_any(tf.strings.substr(segments, 0, 1)[:, None] == FRAME_MARKERS, axis=1)
    frame_index = tf.argmax(tf.cast(is_frame, tf.int32))
    frame = _bytes(segments[frame_index], 2, 5)
    height, width = tf.unstack(_joined(tf.reshape(frame[:4], [2, 2]), False))
    is_sound = tf.reduce_any(is_frame) & (_part(file, end, 2) == START_OF_SCAN)
    # Each piece of a profile starts with its number and the count. Pillow reads up to the frame.
    pieces = _all(segments[:frame_index], PROFILE_START) + b"\0\0"
    numbers = tf.cast(tf.io.decode_raw(pieces, tf.uint8, fixed_length=2), tf.int32)
    count = tf.size(pieces)
    is_in_order = (numbers[:, 0] == tf.range(count) + 1) & (numbers[:, 1] == count)
    bodies = tf.strings.substr(pieces, tf.fill([count], 2), tf.strings.length(pieces) - 4)
    return Header(
        pixels=width * height * tf.cast(is_sound, tf.int64),
        is_grey=frame[4] == 1,
        is_cmyk=frame[4] == 4,
        is_animated=tf.constant(False),
        has_alpha=tf.constant(False),
        deep_bits=tf.constant(0, tf.int64),
        exif=tf.strings.reduce_join(_all(segments, EXIF_START)),
        profile=tf.strings.reduce_join(bodies),
        has_other_colours=~tf.reduce_all(is_in_order),
    )


def orientation(exif: tf.Tensor) -> tf.Tensor:
    """EXIF's 1 to 8; 0 if it has none, and -1 if it states one in an odd way."""
    exif = tf.where(_part(exif, 0, 6) == EXIF_START[1:], _after(exif, EXIF_START[1:]), exif)
    start = _part(exif, 0, 4)
    little = _part(exif, 0, 2) == "II"
    directory = _number(exif, 4, 4, little)
    entries = _number(exif, directory, 2, little)
    table = tf.io.decode_raw(_part(exif, directory + 2, entries * ENTRY_BYTES), tf.uint8)
    table = tf.reshape(table[: tf.size(table) // ENTRY_BYTES * ENTRY_BYTES], [-1, ENTRY_BYTES])
    table = tf.cast(table, tf.int64)
    tags, kinds = _joined(table[:, :2], little), _joined(table[:, 2:4], little)
    values = tf.where(kinds == LONG, _joined(table[:, 8:], little), _joined(table[:, 8:10], little))
    is_turn = (tags == ORIENTATION_TAG) & (little | (_part(exif, 0, 2) == "MM"))
    is_usual = ((kinds == SHORT) | (kinds == LONG)) & (_joined(table[:, 4:8], little) == 1)
    is_usual &= (start == b"II*\0") | (start == b"MM\0*")
    is_odd = tf.reduce_any(is_turn & ~is_usual) | (tf.math.count_nonzero(is_turn) > 1)
    turn = tf.reduce_sum(tf.where(is_turn & (values <= 8), values, 0))
    return tf.where(is_odd, np.int64(-1), turn)


def _parts(
    file: tf.Tensor,
    start: int,
    read: Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]],
    goes_on: Callable[[tf.Tensor], tf.Tensor],
) -> tuple[tf.Tensor, tf.Tensor]:
    """The chunks or segments, each led by its kind, and where they end.

    `read` gives the one at an offset, and the next one's offset.
    """

    def add(parts: tf.Tensor, at: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        part, at = read(at)
        return tf.concat([parts, [part]], axis=0), at

    # TensorFlow 2.12 cannot run the TensorArray that grows.
    parts, end = tf.while_loop(
        lambda _, at: goes_on(at),
        add,
        (tf.constant([""]), tf.constant(start, tf.int64)),
        shape_invariants=(tf.TensorShape([None]), tf.TensorShape([])),
        maximum_iterations=MOST_PARTS,
    )
    return parts, end


def _all(parts: tf.Tensor, kind: bytes) -> tf.Tensor:
    """What follows `kind` in the parts that start with it."""
    chosen = tf.gather(parts, tf.where(tf.strings.substr(parts, 0, len(kind)) == kind)[:, 0])
    return tf.strings.substr(chosen, len(kind), -1)


def _first(parts: tf.Tensor, kind: bytes) -> tf.Tensor:
    return tf.strings.reduce_join(_all(parts, kind)[:1])


def _after(data: tf.Tensor, mark: bytes) -> tf.Tensor:
    return tf.strings.reduce_join(
        tf.raw_ops.StringSplitV2(input=[data], sep=mark, maxsplit=1).values[1:]
    )


def _part(data: tf.Tensor, start: tf.Tensor | int, length: tf.Tensor | int) -> tf.Tensor:
    """Empty past the end."""
    if isinstance(start, int) and isinstance(length, int) and not start:
        return tf.strings.substr(data, 0, length)
    start = tf.minimum(tf.cast(start, tf.int64), tf.cast(tf.strings.length(data), tf.int64))
    return tf.strings.substr(data, start, tf.maximum(tf.cast(length, tf.int64), 0))


def _bytes(data: tf.Tensor, start: tf.Tensor | int, size: int) -> tf.Tensor:
    """Zeros past the end."""
    return tf.cast(
        tf.io.decode_raw(_part(data, start, size), tf.uint8, fixed_length=size), tf.int64
    )


def _number(
    data: tf.Tensor, start: tf.Tensor | int, size: int, little: tf.Tensor | bool = False
) -> tf.Tensor:
    return _joined(_bytes(data, start, size), little)


def _joined(digits: tf.Tensor, little: tf.Tensor | bool) -> tf.Tensor:
    weights = 256 ** np.arange(digits.shape[-1], dtype=np.int64)
    ordered = weights[::-1] if little is False else tf.where(little, weights, weights[::-1])
    return tf.reduce_sum(digits * ordered, axis=-1)
