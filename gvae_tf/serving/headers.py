"""Reads the headers of JPEG and PNG files with TensorFlow's operations alone."""

from typing import NamedTuple

import tensorflow as tf

ORIENTATION_TAG, ENTRY_BYTES = 0x0112, 12
START_OF_SCAN, APP1 = 0xDA, 0xE1
# Baseline, extended and progressive.
FIRST_FRAME_MARKER, LAST_FRAME_MARKER = 0xC0, 0xC2
FIRST_PNG_TYPE_WITH_ALPHA = 4


class Header(NamedTuple):
    """`exif` starts at its TIFF header, and is empty if there is none."""

    pixels: tf.Tensor
    is_cmyk: tf.Tensor
    has_alpha: tf.Tensor
    exif: tf.Tensor


def png_header(file: tf.Tensor) -> Header:
    exif = tf.concat([tf.strings.split([file], "eXIf", 1).values, [""]], axis=0)[1]
    before_pixels = tf.concat([tf.strings.split([file], "IDAT", 1).values, [""]], axis=0)[:1]
    has_clear_colour = tf.size(tf.strings.split(before_pixels, "tRNS").values) > 1
    has_alpha = has_clear_colour | (_number(file, 25, 1) >= FIRST_PNG_TYPE_WITH_ALPHA)
    return Header(_number(file, 16, 4) * _number(file, 20, 4), tf.constant(False), has_alpha, exif)


def jpeg_header(file: tf.Tensor) -> Header:
    """Goes from segment to segment, since a thumbnail inside one has headers of its own."""

    def is_segment(at: tf.Tensor, *_: tf.Tensor) -> tf.Tensor:
        return (_number(file, at, 1) == 0xFF) & (_number(file, at + 1, 1) != START_OF_SCAN)

    def read(at: tf.Tensor, frame: tf.Tensor, exif: tf.Tensor) -> tuple[tf.Tensor, ...]:
        marker, length = _number(file, at + 1, 1), _number(file, at + 2, 2)
        body = _part(file, at + 4, length - 2)
        is_frame = (marker >= FIRST_FRAME_MARKER) & (marker <= LAST_FRAME_MARKER)
        is_exif = (marker == APP1) & (_part(body, 0, 6) == b"Exif\0\0") & (exif == "")
        return (
            at + tf.where(marker == 0xFF, tf.ones_like(at), 2 + length),
            tf.where(is_frame, body, frame),
            tf.where(is_exif, _part(body, 6, length), exif),
        )

    start = tf.constant(2, tf.int64), tf.constant(""), tf.constant("")
    _, frame, exif = tf.while_loop(is_segment, read, start)
    return Header(
        _number(frame, 1, 2) * _number(frame, 3, 2),
        _number(frame, 5, 1) == 4,
        tf.constant(False),
        exif,
    )


def orientation(exif: tf.Tensor) -> tf.Tensor:
    """EXIF's 1 to 8, or 0 if it has none."""
    little = _part(exif, 0, 2) == "II"
    directory = _number(exif, 4, 4, little)
    entries = _number(exif, directory, 2, little)
    table = tf.io.decode_raw(_part(exif, directory + 2, entries * ENTRY_BYTES), tf.uint8)
    table = tf.reshape(table[: tf.size(table) // ENTRY_BYTES * ENTRY_BYTES], [-1, ENTRY_BYTES])
    table = tf.cast(table, tf.int64)
    tags, kinds = _joined(table[:, :2], little), _joined(table[:, 2:4], little)
    values = tf.where(kinds == 4, _joined(table[:, 8:], little), _joined(table[:, 8:10], little))
    valid = (tags == ORIENTATION_TAG) & (values <= 8) & (little | (_part(exif, 0, 2) == "MM"))
    return tf.reduce_max(tf.pad(tf.where(valid, values, tf.zeros_like(values)), [[0, 1]]))


def _part(data: tf.Tensor, start: tf.Tensor | int, length: tf.Tensor | int) -> tf.Tensor:
    """Empty past the end."""
    start = tf.minimum(tf.cast(start, tf.int64), tf.cast(tf.strings.length(data), tf.int64))
    return tf.strings.substr(data, start, tf.maximum(tf.cast(length, tf.int64), 0))


def _number(
    data: tf.Tensor, start: tf.Tensor | int, size: int, little: tf.Tensor | bool = False
) -> tf.Tensor:
    digits = tf.io.decode_raw(_part(data, start, size) + b"\0" * size, tf.uint8)[:size]
    return _joined(tf.cast(tf.ensure_shape(digits, [size]), tf.int64), little)


def _joined(digits: tf.Tensor, little: tf.Tensor | bool) -> tf.Tensor:
    weights = tf.constant([256**place for place in range(digits.shape[-1])], tf.int64)
    return tf.reduce_sum(digits * tf.where(little, weights, tf.reverse(weights, [0])), axis=-1)
