"""Applies ICC profiles of curves and a matrix with TensorFlow's operations alone."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from PIL import ImageCms

from gvae_tf.data.coded_colours import LEVELS, srgb_levels
from gvae_tf.data.own.colour_profiles import DARKEST_WHITE, GREYS, PROBE, SRGB_TOLERANCE
from gvae_tf.serving.refusal import refusing

# Offsets in bytes, from the specification ICC.1.
VERSION, CLASS, SPACE, CONNECTION, SIGNATURE, TAG_COUNT, TAGS = 8, 12, 16, 20, 36, 128, 132
# What LittleCMS and Pillow read at most.
MOST_TAGS, MOST_POINTS = 100, 0x7FFF
FIXED_ONE = 65536

Reader = Callable[[Any], tf.Tensor]


def apply_profile(rgb: tf.Tensor, profile: tf.Tensor, is_grey: tf.Tensor) -> tf.Tensor:
    """What `colour_profiles.apply_profile` makes of uint8 `[H, W, 3]`, or a refusal."""
    space = tf.strings.substr(profile + " " * SPACE, SPACE, 4)
    return tf.cond(
        space == tf.where(is_grey, "GRAY", "RGB "),
        lambda: _converted(rgb, profile, is_grey),
        lambda: rgb,
    )


def _converted(rgb: tf.Tensor, profile: tf.Tensor, is_grey: tf.Tensor) -> tf.Tensor:
    curves, matrix, is_understood = _parsed(profile, is_grey)
    levels, curves = tf.constant(srgb_levels()), tf.reshape(curves, [-1])

    def convert(row: tf.Tensor) -> tf.Tensor:
        mixed = tf.gather(curves, tf.cast(row, tf.int32) + 256 * tf.range(3)) @ matrix
        steps = tf.cast(tf.clip_by_value(mixed, 0, 1) * (LEVELS - 1) + 0.5, tf.int32)
        return tf.gather(levels, steps)

    probe = tf.where(is_grey, PROBE[:, :1], PROBE)
    shown = tf.cast(convert(probe), tf.float32)
    greys = tf.reduce_min(shown[: len(GREYS)], axis=1)
    is_sound = (greys[0] < DARKEST_WHITE) & (greys[-1] >= DARKEST_WHITE)
    is_sound &= tf.reduce_all(greys[1:] >= greys[:-1])
    fault = "has a colour profile that is damaged or made of look-up tables: convert it to sRGB"
    rgb = refusing(rgb, {fault: ~(is_understood & is_sound)})
    is_srgb = tf.reduce_mean(tf.abs(shown - tf.cast(probe, tf.float32))) < SRGB_TOLERANCE
    # Row by row, since a photo's floats would take hundreds of megabytes.
    return tf.cond(is_srgb, lambda: rgb, lambda: tf.map_fn(convert, rgb))


def _parsed(profile: tf.Tensor, is_grey: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Each channel's light `[3, 256]`, the matrix to sRGB's light, and whether that is all."""
    word, length = _words(profile), tf.strings.length(profile)
    size, count = word(0), word(TAG_COUNT)
    entries = TAGS + 12 * tf.range(tf.clip_by_value(count, 1, MOST_TAGS))
    names = word(entries)
    wanted = tf.where(is_grey, _codes("kTRC " * 6), _codes("rTRC gTRC bTRC rXYZ gXYZ bXYZ"))
    matches = wanted[:, None] == names
    entry = tf.gather(entries, tf.argmax(tf.cast(matches, tf.int32), axis=1))
    starts, sizes = word(entry + 4), word(entry + 8)
    curves, are_curves = _curves(word, starts[:3, None], sizes[:3, None])
    colorants = _fixed(word(starts[3:, None] + [8, 12, 16]))
    matrix = tf.where(is_grey, np.eye(3, dtype=np.float32), colorants @ _from_xyz())
    tables = _codes("A2B0 A2B1 A2B2 D2B0 D2B1 D2B2")
    conditions = [
        word([CONNECTION, SIGNATURE]) == _codes("XYZ_ acsp"),
        tf.reduce_any(word(CLASS) == _codes("mntr scnr prtr spac")),
        tf.reduce_any(word(VERSION) // 2**24 == [2, 4]),
        (size <= length) & (count > 0) & (count <= MOST_TAGS),
        tf.size(tf.unique(names).y) == count,
        names[:, None] != tables,
        word(entries + 4) >= TAGS + 12 * count,
        tf.reduce_any(matches, axis=1) & (sizes >= 12) & (sizes <= size - starts),
        is_grey | (word(starts[3:]) == _codes("XYZ_")),
        are_curves,
    ]
    return curves, matrix, tf.reduce_all([tf.reduce_all(condition) for condition in conditions])


def _curves(word: Reader, starts: tf.Tensor, sizes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """A curve is a table of points, a gamma, or one of five formulas."""
    x, kind, count = np.linspace(0, 1, 256, dtype=np.float32), word(starts), word(starts + 8)

    def point(index: tf.Tensor | int) -> tf.Tensor:
        return tf.cast(word(starts + 10 + 2 * index) % 2**16, tf.float32)

    place = x * tf.cast(count - 1, tf.float32)
    below = tf.cast(place, tf.int32)
    table = point(below) + place % 1 * (point(below + 1) - point(below))
    gamma = tf.where(count == 0, 1.0, point(0) / 256)
    listed = tf.where(count > 1, table / 65535, x**gamma)

    formula = count // 2**16
    g, a, b, c, d, e, f = tf.split(_fixed(word(starts + tf.range(12, 40, 4))), 7, axis=1)
    power = tf.where(formula == 0, x, tf.maximum(a * x + b, 0)) ** g
    e, f = tf.where(formula == 4, e, 0.0), tf.where(formula == 4, f, 0.0)
    simple = power + tf.where(formula == 2, c, 0.0)
    computed = tf.where(formula < 3, simple, tf.where(x >= d, power + e, c * x + f))

    is_listed = kind == _codes("curv")
    curves = tf.where(is_listed, listed, computed)
    is_valid = (count >= 0) & tf.where(
        is_listed,
        (count <= MOST_POINTS) & (12 + 2 * count <= sizes),
        (kind == _codes("para")) & (formula <= 4),
    )
    # No sound curve goes far above white, and NaN would be no index into a table.
    is_bounded = tf.abs(curves) < 1.1
    return tf.where(is_bounded, curves, 0.0), is_valid & is_bounded


def _words(profile: tf.Tensor) -> Reader:
    """Gives the big-endian int32 at any offsets, and 0 past the end."""
    data = tf.io.decode_raw(profile + b"\0" * 4, tf.uint8)
    words = tf.bitcast(tf.stack([data[3:], data[2:-1], data[1:-2], data[:-3]], axis=1), tf.int32)
    last = tf.size(words) - 1
    return lambda at: tf.gather(words, tf.clip_by_value(at, 0, last))


def _fixed(words: tf.Tensor) -> tf.Tensor:
    return tf.cast(words, tf.float32) / FIXED_ONE


def _codes(names: str) -> list[int]:
    """An underscore stands for a space."""
    return [int.from_bytes(name.replace("_", " ").encode()) for name in names.split()]


def _from_xyz() -> Any:
    srgb: Any = ImageCms.createProfile("sRGB")
    colorants = [srgb.red_colorant[0], srgb.green_colorant[0], srgb.blue_colorant[0]]
    return np.linalg.inv(colorants).astype(np.float32)
